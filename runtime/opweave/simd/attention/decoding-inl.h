// Attention for a few queries and many keys.
#if defined(OPWEAVE_SIMD_ATTENTION_DECODING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_ATTENTION_DECODING_INL_H
#undef OPWEAVE_SIMD_ATTENTION_DECODING_INL_H
#else
#define OPWEAVE_SIMD_ATTENTION_DECODING_INL_H
#endif

#include "opweave/simd/attention/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// The queries of all the heads of a group are the rows of one matrix, so each K and V head is read once.
/// Threads share stretches of keys of a fixed length, whose partial results are then merged in order.
template <class C>
class DecodingAttention {
 public:
  static constexpr int64_t kMostQueries = 8;
  static constexpr int64_t kKeys = 64;
  static constexpr int64_t kStretch = 16 * kKeys;

  static runtime::TileGeometry GeometryOf(const AttentionProblem& problem) {
    return {problem.score_shape(),
            runtime::kElementTypeOf<C>,
            problem.softmax_type,
            std::max<int64_t>(problem.queries, 1),
            kKeys,
            false};
  }

  static void Run(const AttentionProblem& problem, const runtime::TiledModifier* score_mod,
                  runtime::Team team) {
    const int64_t stretches = std::max<int64_t>(runtime::DivideUp(problem.keys, kStretch), 1);
    const int64_t groups = problem.batch * problem.kv_heads;
    const int64_t partial_size = problem.group() * problem.queries * PartialStride(problem);
    const runtime::Scratch<C> partials(groups * stretches * partial_size);
    team.ForRanges(groups * stretches, [&](int64_t begin, int64_t end) HWY_ATTR {
      DecodingAttention worker(problem, score_mod);
      for (int64_t unit = begin; unit < end; ++unit)
        worker.Attend(unit / stretches, unit % stretches * kStretch, partials.data() + unit * partial_size);
    });
    for (int64_t group = 0; group < groups; ++group)
      Merge(problem, group, partials.data() + group * stretches * partial_size, stretches);
  }

 private:
  static constexpr int64_t kLanes = Tile<C>::kLanes;
  using V = Vec<C, kLanes>;
  using One = Vec<C, 1>;

  /// A row of a partial result holds its weighted values, and at its end its peak and its total.
  static int64_t PartialStride(const AttentionProblem& problem) {
    return runtime::RoundUp(problem.value_size + 2, kLanes);
  }

  DecodingAttention(const AttentionProblem& problem, const runtime::TiledModifier* score_mod)
      : problem_(problem),
        score_mod_(WorkerOf(score_mod)),
        rows_(problem.group() * problem.queries),
        padded_size_(runtime::RoundUp(problem.head_size, kLanes)),
        queries_(rows_ * padded_size_),
        scores_(rows_ * kKeys),
        buffer_(kKeys * runtime::RoundUp(std::max(problem.head_size, problem.value_size), kLanes)) {
    std::fill_n(scores_.data(), rows_ * kKeys, 0);
  }

  void Attend(int64_t group, int64_t first_key, C* partial) {
    const int64_t batch = group / problem_.kv_heads;
    const int64_t kv_head = group % problem_.kv_heads;
    const int64_t stride = PartialStride(problem_);
    const int64_t first_head = kv_head * problem_.group();
    for (int64_t head = 0; head < problem_.group() && padded_size_ > 0; ++head) {
      LoadTile(HeadMatrix(problem_.q, batch, first_head + head), problem_.queries, problem_.head_size,
               queries_.data() + head * problem_.queries * padded_size_, padded_size_);
    }
    ScaleRow<C>(queries_.data(), rows_ * padded_size_, problem_.scale);
    std::fill_n(partial, rows_ * stride, 0);
    for (int64_t row = 1; row <= rows_; ++row) partial[row * stride - 2] = -kInfinity;

    const HeadMatrix keys(problem_.k, batch, kv_head);
    const HeadMatrix values(problem_.v, batch, kv_head);
    for (int64_t first = first_key; first < std::min(first_key + kStretch, problem_.keys); first += kKeys) {
      const int64_t count = std::min(kKeys, problem_.keys - first);
      const auto tile_of = [&](int64_t head) {
        return runtime::ScoreTile{batch, first_head + head, 0, problem_.queries, first, count};
      };
      int64_t hidden = 0;
      while (score_mod_ && hidden < problem_.group() && score_mod_->Hides(tile_of(hidden))) ++hidden;
      if (hidden == problem_.group()) continue;
      MakeScores(Rows(keys.From(first), count, problem_.head_size), count, values.From(first));
      for (int64_t head = 0; score_mod_ && head < problem_.group(); ++head)
        score_mod_->Apply(tile_of(head), scores_.data() + head * problem_.queries * kKeys);
      for (int64_t row = 0; row < rows_; ++row)
        MakeWeights(scores_.data() + row * kKeys, count, partial + row * stride, stride);
      AddValues(Rows(values.From(first), count, problem_.value_size), count, partial, stride,
                keys.From(std::min(first + kKeys, problem_.keys - 1)));
    }
  }

  /// Rows of consecutive elements of C that can be read as whole vectors.
  MatrixView<C> Rows(const HeadMatrix& from, int64_t rows, int64_t columns) const {
    if (from.type == runtime::kElementTypeOf<C> && from.column_stride == 1 && columns % kLanes == 0)
      return from.As<C>();
    const int64_t stride = runtime::RoundUp(columns, kLanes);
    if (columns > 0) LoadTile(from, rows, columns, buffer_.data(), stride);
    return {buffer_.data(), stride, 1};
  }

  /// Fetches the tile's values meanwhile.
  HWY_NOINLINE void MakeScores(MatrixView<C> keys, int64_t count, const HeadMatrix& values) const {
    const int64_t value_bytes = values.column_stride == 1 ? problem_.value_size * values.width : 0;
    for (int64_t key = 0; key < count; key += 2) {
      // An odd last key is computed twice.
      const int64_t second = std::min(key + 1, count - 1);
      for (const int64_t ahead : {key, second}) {
        for (int64_t line = 0; line < value_bytes; line += 64)
          __builtin_prefetch(values.From(ahead).data + line, 0, 2);
      }
      int64_t row = 0;
      for (; row + 4 <= rows_; row += 4) Dots(keys, key, second, row, std::make_index_sequence<4>());
      for (; row < rows_; ++row) Dots(keys, key, second, row, std::make_index_sequence<1>());
    }
  }

  template <size_t... kRow>
  HWY_INLINE void Dots(MatrixView<C> keys, int64_t first, int64_t second, int64_t row,
                       std::index_sequence<kRow...> /*rows*/) const {
    V with_first[] = {(static_cast<void>(kRow), V(0))...};
    V with_second[] = {(static_cast<void>(kRow), V(0))...};
    const C* queries = queries_.data() + row * padded_size_;
    for (WholeStep<kLanes> step{0}; step.at < padded_size_; step.at += kLanes) {
      const V a = step.Load(keys.From(first, 0).data);
      const V b = step.Load(keys.From(second, 0).data);
      const V query[] = {step.Load(queries + kRow * padded_size_)...};
      ((with_first[kRow] = detail::MulAdd(query[kRow], a, with_first[kRow])), ...);
      ((with_second[kRow] = detail::MulAdd(query[kRow], b, with_second[kRow])), ...);
    }
    ((scores_[(row + kRow) * kKeys + first] = FoldLanes<FoldSum>(with_first[kRow])), ...);
    ((scores_[(row + kRow) * kKeys + second] = FoldLanes<FoldSum>(with_second[kRow])), ...);
  }

  HWY_NOINLINE void MakeWeights(C* scores, int64_t count, C* partial, int64_t stride) const {
    C& peak = partial[stride - 2];
    C& total = partial[stride - 1];
    const One before(peak);
    peak = std::max(peak, FoldRow<FoldMaxIgnoringNan, C, kLanes>(
                              count, [=](auto step) HWY_ATTR { return step.Load(scores); }));
    const C shift = hn::GetLane(ShiftFor(One(peak)).raw);
    const C decay = hn::GetLane(Weight(before - shift).raw);
    total = total * decay + FoldRow<FoldSum, C, kLanes>(count, [=](auto step) HWY_ATTR {
              const V weight = Weight(step.Load(scores) - shift);
              step.Store(weight, scores);
              return weight;
            });
    if (decay != 1) ScaleRow(partial, problem_.value_size, decay);
  }

  /// Fetches the next tile's keys meanwhile.
  void AddValues(MatrixView<C> values, int64_t count, C* partial, int64_t stride,
                 const HeadMatrix& next_keys) const {
    constexpr int64_t kStrip = Tile<C>::kColumns;
    const int64_t share =
        next_keys.DenseBytes(kKeys, problem_.head_size) / runtime::DivideUp(problem_.value_size, kStrip);
    for (int64_t left = 0; left < problem_.value_size; left += kStrip) {
      MultiplyStrip<C>({scores_.data(), kKeys, 1, values.data + left, values.row_stride, partial + left,
                        stride, rows_, count, std::min(kStrip, problem_.value_size - left), true,
                        next_keys.data + left / kStrip * share, share});
    }
  }

  static void Merge(const AttentionProblem& problem, int64_t group, C* partials, int64_t stretches) {
    const int64_t stride = PartialStride(problem);
    const int64_t rows = problem.group() * problem.queries;
    for (int64_t row = 0; row < rows; ++row) {
      const auto partial = [&](int64_t stretch) { return partials + (stretch * rows + row) * stride; };
      C peak = -kInfinity;
      for (int64_t stretch = 0; stretch < stretches; ++stretch)
        peak = std::max(peak, partial(stretch)[stride - 2]);
      C* const result = partial(0);
      for (int64_t stretch = 0; stretch < stretches; ++stretch) {
        const C* part = partial(stretch);
        const V decay = Weight(part[stride - 2] - ShiftFor(V(peak)));
        // The total is merged along with the values, and the peak is no longer needed.
        for (WholeStep<kLanes> step{0}; step.at < stride; step.at += kLanes)
          step.Store(detail::MulAdd(step.Load(part), decay, stretch > 0 ? step.Load(result) : V(0)), result);
      }
      const C total = result[stride - 1];
      total == 0 ? static_cast<void>(std::fill_n(result, problem.value_size, 0))
                 : ScaleRow<C>(result, problem.value_size, 1 / total);
      const HeadMatrix y(problem.y, group / problem.kv_heads,
                         group % problem.kv_heads * problem.group() + row / problem.queries);
      StoreRows(result, stride, 1, problem.value_size, y.From(row % problem.queries));
    }
  }

  const AttentionProblem& problem_;
  std::unique_ptr<runtime::TileWorker> score_mod_;
  int64_t rows_;
  int64_t padded_size_;
  runtime::Scratch<C> queries_;
  runtime::Scratch<C> scores_;
  runtime::Scratch<C> buffer_;
};

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
