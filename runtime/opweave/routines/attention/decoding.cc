// The queries of all the heads of a group are the rows of one matrix, so each K and V head is read once.
// Threads share stretches of keys of a fixed length, whose partial results are then merged in order.
#include <algorithm>

#include "opweave/base/interruption.h"
#include "opweave/memory/scratch.h"
#include "opweave/routines/attention/paths.h"

namespace opweave::routines {
namespace {

using namespace runtime;

constexpr int64_t kDecodedKeys = 64;
constexpr int64_t kStretch = 16 * kDecodedKeys;

/// A row of a partial result holds its weighted values, and at its end its greatest score and its sum of
/// weights.
template <class C>
int64_t PartialStride(const AttentionKernels<C>& kernels, const AttentionProblem& problem) {
  return kernels.Padded(problem.value_size + 2);
}

template <class C>
class StretchWorker {
 public:
  StretchWorker(const AttentionKernels<C>& kernels, const AttentionProblem& problem,
                const TiledModifier* score_mod)
      : kernels_(kernels),
        problem_(problem),
        score_mod_(WorkerOf(score_mod)),
        group_(problem.group()),
        rows_(group_ * problem.queries),
        padded_size_(kernels.Padded(problem.head_size)),
        stride_(PartialStride(kernels, problem)),
        queries_(rows_ * padded_size_),
        scores_(rows_ * kDecodedKeys),
        buffer_(kDecodedKeys * kernels.Padded(std::max(problem.head_size, problem.value_size))) {
    std::fill_n(scores_.data(), rows_ * kDecodedKeys, 0);
  }

  void Attend(int64_t group, int64_t first_key, C* partial) {
    const int64_t batch = group / problem_.kv_heads;
    const int64_t kv_head = group % problem_.kv_heads;
    const int64_t first_head = kv_head * group_;
    for (int64_t head = 0; head < group_ && padded_size_ > 0; ++head) {
      kernels_.load(HeadOf(problem_.q, batch, first_head + head), problem_.queries, problem_.head_size,
                    queries_.data() + head * problem_.queries * padded_size_, padded_size_);
    }
    kernels_.scale(queries_.data(), rows_ * padded_size_, problem_.scale);
    std::fill_n(partial, rows_ * stride_, 0);
    for (int64_t row = 1; row <= rows_; ++row) partial[row * stride_ - 2] = kHiddenScore<C>;

    const Matrix keys = HeadOf(problem_.k, batch, kv_head);
    const Matrix values = HeadOf(problem_.v, batch, kv_head);
    for (int64_t first = first_key; first < std::min(first_key + kStretch, problem_.keys);
         first += kDecodedKeys) {
      Interruption::Check();
      const int64_t count = std::min(kDecodedKeys, problem_.keys - first);
      const auto tile_of = [&](int64_t head) {
        return ScoreTile{batch, first_head + head, 0, problem_.queries, first, count};
      };
      int64_t hidden = 0;
      while (score_mod_ && hidden < group_ && score_mod_->Hides(tile_of(hidden))) ++hidden;
      if (hidden == group_) continue;
      MakeScores(WholeVectors(keys.From(first), count, problem_.head_size), count, values.From(first),
                 keys.From(std::min(first + kDecodedKeys, problem_.keys - count)));
      for (int64_t head = 0; score_mod_ && head < group_; ++head)
        score_mod_->Apply(tile_of(head), scores_.data() + head * problem_.queries * kDecodedKeys);
      MakeWeights(count, partial);
      AddValues(WholeVectors(values.From(first), count, problem_.value_size), count, partial);
    }
  }

 private:
  /// Rows of consecutive elements of C that can be read as whole vectors.
  Matrix WholeVectors(const Matrix& from, int64_t rows, int64_t columns) const {
    const int64_t padded = kernels_.Padded(columns);
    if (from.type == kElementTypeOf<C> && from.column_stride == 1 && padded == columns) return from;
    if (columns > 0) kernels_.load(from, rows, columns, buffer_.data(), padded);
    return Matrix::Of(buffer_.data(), padded);
  }

  /// Prefetches the tile's values and the next tile's keys meanwhile.
  void MakeScores(const Matrix& keys, int64_t count, const Matrix& values, const Matrix& next_keys) const {
    const auto row_bytes = [](const Matrix& rows, int64_t size) {
      return rows.column_stride == 1 ? size * rows.width : 0;
    };
    kernels_.dot({.queries = queries_.data(),
                  .query_count = rows_,
                  .keys = keys.as<C>(),
                  .key_stride = keys.row_stride,
                  .key_count = count,
                  .depth = padded_size_,
                  .scores = scores_.data(),
                  .score_stride = kDecodedKeys,
                  .next = {{values, row_bytes(values, problem_.value_size)},
                           {next_keys, row_bytes(next_keys, problem_.head_size)}}});
  }

  void MakeWeights(int64_t count, C* partial) const {
    for (int64_t row = 0; row < rows_; ++row, partial += stride_) {
      const C decay = kernels_.weigh_row(scores_.data() + row * kDecodedKeys, count, partial[stride_ - 2],
                                         partial[stride_ - 1]);
      if (decay != 1) kernels_.scale(partial, problem_.value_size, decay);
    }
  }

  void AddValues(const Matrix& values, int64_t count, C* partial) const {
    const int64_t width = kernels_.gemm.tile_columns;
    for (int64_t left = 0; left < problem_.value_size; left += width) {
      kernels_.gemm.multiply({scores_.data(), kDecodedKeys, 1, values.as<C>() + left, values.row_stride,
                              partial + left, stride_, rows_, count,
                              std::min(width, problem_.value_size - left), true});
    }
  }

  const AttentionKernels<C>& kernels_;
  const AttentionProblem& problem_;
  std::unique_ptr<TileWorker> score_mod_;
  int64_t group_;
  int64_t rows_;
  int64_t padded_size_;
  int64_t stride_;  ///< Of a partial result.
  Scratch<C> queries_;
  Scratch<C> scores_;
  Scratch<C> buffer_;
};

template <class C>
void MergeStretches(const AttentionKernels<C>& kernels, const AttentionProblem& problem, int64_t group,
                    C* partials, int64_t stretches) {
  const int64_t stride = PartialStride(kernels, problem);
  const int64_t rows = problem.group() * problem.queries;
  for (int64_t row = 0; row < rows; ++row) {
    const auto partial = [&](int64_t stretch) { return partials + (stretch * rows + row) * stride; };
    C peak = kHiddenScore<C>;
    for (int64_t stretch = 0; stretch < stretches; ++stretch)
      peak = std::max(peak, partial(stretch)[stride - 2]);
    C* const result = partial(0);
    // The sum is merged along with the values, and the greatest score is no longer needed.
    for (int64_t stretch = 0; stretch < stretches; ++stretch)
      kernels.merge(partial(stretch), partial(stretch)[stride - 2], peak, result, stride, stretch > 0);
    const C total = result[stride - 1];
    total == 0 ? static_cast<void>(std::fill_n(result, problem.value_size, 0))
               : kernels.scale(result, problem.value_size, 1 / total);
    const Matrix y = HeadOf(problem.y, group / problem.kv_heads,
                            group % problem.kv_heads * problem.group() + row / problem.queries);
    kernels.store(result, stride, 1, problem.value_size, y.From(row % problem.queries));
  }
}

}  // namespace

template <class C>
TileGeometry DecodingAttention<C>::GeometryOf(const AttentionProblem& problem) {
  return {problem.score_shape(), kElementTypeOf<C>,
          problem.softmax_type,  std::max<int64_t>(problem.queries, 1),
          kDecodedKeys,          false};
}

template <class C>
void DecodingAttention<C>::Run(const AttentionKernels<C>& kernels, const AttentionProblem& problem,
                               const TiledModifier* score_mod, Team team) {
  const int64_t stretches = std::max<int64_t>(DivideUp(problem.keys, kStretch), 1);
  const int64_t groups = problem.batch * problem.kv_heads;
  const int64_t partial_size = problem.group() * problem.queries * PartialStride(kernels, problem);
  const Scratch<C> partials(groups * stretches * partial_size);
  team.ForRanges(groups * stretches, [&](int64_t begin, int64_t end) {
    StretchWorker<C> worker(kernels, problem, score_mod);
    for (int64_t unit = begin; unit < end; ++unit)
      worker.Attend(unit / stretches, unit % stretches * kStretch, partials.data() + unit * partial_size);
  });
  for (int64_t group = 0; group < groups; ++group)
    MergeStretches(kernels, problem, group, partials.data() + group * stretches * partial_size, stretches);
}

template struct DecodingAttention<float>;
template struct DecodingAttention<double>;

}  // namespace opweave::routines
