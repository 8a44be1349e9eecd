// Works on transposed scores, with a lane for each query. K and V are then the factors that the GEMM
// microkernel reads where they lie, and the softmax needs no sums across lanes. A strip is as many queries as
// its tile has columns. Strips and key tiles are cut by shape alone, so neither threads nor tuning change a
// bit.
#include <algorithm>

#include "opweave/base/interruption.h"
#include "opweave/memory/scratch.h"
#include "opweave/routines/attention/paths.h"
#include "opweave/routines/transposition.h"

namespace opweave::routines {
namespace {

using namespace runtime;

/// A whole number of strips, so that a causal mask cuts only one tile of each.
constexpr int64_t kTileKeys = 48;

template <class C>
class StripWorker {
 public:
  StripWorker(const AttentionKernels<C>& kernels, const AttentionProblem& problem,
              const TiledModifier* score_mod, const TiledModifier* prob_mod, int64_t most_strips)
      : kernels_(kernels),
        problem_(problem),
        width_(kernels.gemm.tile_columns),
        score_mod_(WorkerOf(score_mod)),
        prob_mod_(WorkerOf(prob_mod)),
        strips_(most_strips),
        states_(most_strips * StateSize()),
        key_buffer_(kTileKeys * kernels.Padded(problem.head_size)),
        value_buffer_(std::max(kTileKeys, width_) * kernels.Padded(problem.value_size)),
        scores_(ScoreCount()) {
    std::fill_n(scores_.data(), ScoreCount(), 0);
    std::fill_n(states_.data(), most_strips * StateSize(), 0);
  }

  void Attend(int64_t head_index, int64_t first_strip, int64_t end_strip) {
    const int64_t batch = head_index / problem_.heads;
    const int64_t head = head_index % problem_.heads;
    const std::span<Strip> strips(strips_.data(), end_strip - first_strip);
    for (size_t index = 0; index < strips.size(); ++index) {
      const int64_t first = (first_strip + static_cast<int64_t>(index)) * width_;
      strips[index] = Start({batch, head, first, std::min(width_, problem_.queries - first), 0, 0},
                            states_.data() + index * StateSize());
    }
    const Matrix keys = HeadOf(problem_.k, batch, head / problem_.group());
    const Matrix values = HeadOf(problem_.v, batch, head / problem_.group());
    // prob_mod needs the final probabilities, so a first pass only finds each query's maximum and sum.
    PassOverKeys(strips, keys, values, prob_mod_ ? Pass::kTotals : Pass::kOnline);
    if (prob_mod_) PassOverKeys(strips, keys, values, Pass::kProbabilities);
    for (const Strip& strip : strips) Finish(strip);
  }

 private:
  struct Strip {
    ScoreTile tile;
    microkernels::OnlineSoftmax<C> softmax;
    C* queries;  ///< head_size rows, with a column for each query.
  };

  enum class Pass { kOnline, kTotals, kProbabilities };

  int64_t StateSize() const { return (2 + problem_.head_size + problem_.value_size) * width_; }

  /// A modifier works in whole steps of the elementwise loop.
  int64_t ScoreCount() const { return RoundUp(kTileKeys * width_, kMaxLoopStep); }

  Strip Start(const ScoreTile& tile, C* state) const {
    const Strip strip{tile,
                      {.columns = kernels_.Padded(tile.queries),
                       .peaks = state,
                       .totals = state + width_,
                       .results = state + (2 + problem_.head_size) * width_},
                      state + 2 * width_};
    std::fill_n(strip.softmax.peaks, width_, kHiddenScore<C>);
    std::fill_n(strip.softmax.totals, width_, 0);
    std::fill_n(strip.softmax.results, problem_.value_size * width_, 0);
    const Matrix queries = HeadOf(problem_.q, tile.batch, tile.head).From(tile.first_query);
    if (problem_.head_size > 0)
      kernels_.LoadAnyLayout(queries.Transposed(), problem_.head_size, tile.queries, strip.queries, width_);
    kernels_.scale(strip.queries, problem_.head_size * width_, problem_.scale);
    return strip;
  }

  /// A tile as it lies if it has the type C, and otherwise converted into `buffer`.
  Matrix AsComputed(const Matrix& tile, int64_t rows, int64_t columns, C* buffer) const {
    if (tile.type == kElementTypeOf<C>) return tile;
    kernels_.load(tile, rows, columns, buffer, kernels_.Padded(columns));
    return Matrix::Of(buffer, kernels_.Padded(columns));
  }

  /// The first tile from `first` onward that the strips may see. The blocks that it skips double while they
  /// can, so a long hidden stretch costs few steps.
  int64_t SkipHiddenKeys(std::span<const Strip> strips, int64_t first) const {
    ScoreTile block = strips.front().tile;
    block.queries = strips.back().tile.first_query + strips.back().tile.queries - block.first_query;
    for (int64_t tiles = 1; tiles > 0 && first < problem_.keys;) {
      block.first_key = first;
      block.keys = std::min(tiles * kTileKeys, problem_.keys - first);
      const bool is_hidden = score_mod_->ProvesHidden(block);
      first += is_hidden ? block.keys : 0;
      tiles = is_hidden ? 2 * tiles : tiles / 2;
    }
    return first;
  }

  void PassOverKeys(std::span<Strip> strips, const Matrix& all_keys, const Matrix& all_values, Pass pass) {
    const int64_t head_size = problem_.head_size;
    const int64_t value_size = problem_.value_size;
    C* const scores = scores_.data();
    for (int64_t first = 0; first < problem_.keys; first += kTileKeys) {
      if (pass != Pass::kProbabilities && score_mod_) first = SkipHiddenKeys(strips, first);
      if (first == problem_.keys) break;
      const int64_t count = std::min(kTileKeys, problem_.keys - first);
      const int64_t next = std::min(first + kTileKeys, problem_.keys - 1);
      Matrix keys;
      Matrix values;
      bool is_first_use = true;
      for (Strip& strip : strips) {
        strip.tile.first_key = first;
        strip.tile.keys = count;
        if (pass != Pass::kProbabilities && score_mod_ && score_mod_->Hides(strip.tile)) continue;
        if (is_first_use) keys = AsComputed(all_keys.From(first), count, head_size, key_buffer_.data());
        if (is_first_use && pass != Pass::kTotals)
          values = AsComputed(all_values.From(first), count, value_size, value_buffer_.data());
        if (head_size == 0) {
          std::fill_n(scores, count * width_, 0);
        } else {
          kernels_.gemm.multiply({keys.data, keys.row_stride, keys.column_stride, strip.queries, width_,
                                  scores, width_, count, head_size, strip.softmax.columns, false,
                                  all_keys.From(next).data,
                                  is_first_use ? all_keys.DenseBytes(kTileKeys, head_size) : 0});
        }
        if (score_mod_) score_mod_->Apply(strip.tile, scores);
        if (pass == Pass::kProbabilities) {
          kernels_.make_probabilities(strip.softmax, scores, count);
          prob_mod_->Apply(strip.tile, scores);
        } else {
          kernels_.weigh_columns(strip.softmax, scores, count, pass == Pass::kOnline ? value_size : 0);
        }
        if (pass != Pass::kTotals) {
          kernels_.gemm.multiply({values.data, values.column_stride, values.row_stride, scores, width_,
                                  strip.softmax.results, width_, value_size, count, strip.softmax.columns,
                                  true, all_values.From(next).data,
                                  is_first_use ? all_values.DenseBytes(kTileKeys, value_size) : 0});
        }
        is_first_use = false;
      }
    }
  }

  void Finish(const Strip& strip) {
    const int64_t size = problem_.value_size;
    if (!prob_mod_) kernels_.normalize_columns(strip.softmax, size);
    const Matrix y = HeadOf(problem_.y, strip.tile.batch, strip.tile.head).From(strip.tile.first_query);
    const bool rounds = y.type != kElementTypeOf<C>;
    const Matrix rows = rounds ? Matrix::Of(value_buffer_.data(), size) : y;
    CopyTransposing(Matrix::Of(strip.softmax.results, width_).Transposed(), rows, strip.tile.queries, size,
                    kernels_.instruction_set);
    if (rounds) kernels_.store(value_buffer_.data(), size, strip.tile.queries, size, y);
  }

  const AttentionKernels<C>& kernels_;
  const AttentionProblem& problem_;
  int64_t width_;  ///< Of a strip.
  std::unique_ptr<TileWorker> score_mod_;
  std::unique_ptr<TileWorker> prob_mod_;
  Scratch<Strip> strips_;
  Scratch<C> states_;
  Scratch<C> key_buffer_;
  Scratch<C> value_buffer_;
  Scratch<C> scores_;
};

}  // namespace

template <class C>
TileGeometry TiledAttention<C>::GeometryOf(const AttentionKernels<C>& kernels,
                                           const AttentionProblem& problem) {
  return {problem.score_shape(),     kElementTypeOf<C>, problem.softmax_type,
          kernels.gemm.tile_columns, kTileKeys,         true};
}

template <class C>
void TiledAttention<C>::Run(const AttentionKernels<C>& kernels, const AttentionProblem& problem,
                            const TiledModifier* score_mod, const TiledModifier* prob_mod, Team team,
                            int64_t query_tile) {
  const int64_t width = kernels.gemm.tile_columns;
  const int64_t strips = DivideUp(problem.queries, width);
  const int64_t heads = problem.batch * problem.heads;
  // Tiles shrink until the threads have enough to share.
  const int64_t tiles = std::max(DivideUp(strips, std::max<int64_t>(DivideUp(query_tile, width), 1)),
                                 std::min(strips, DivideUp(team.tasks, heads)));
  team.ForRanges(heads * tiles, [&](int64_t begin, int64_t end) {
    StripWorker<C> worker(kernels, problem, score_mod, prob_mod, DivideUp(strips, tiles));
    for (int64_t unit = begin; unit < end; ++unit) {
      Interruption::Check();
      // Under a causal mask the last queries take longest, so they go first.
      const int64_t tile = tiles - 1 - unit % tiles;
      worker.Attend(unit / tiles, tile * strips / tiles, (tile + 1) * strips / tiles);
    }
  });
}

template struct TiledAttention<float>;
template struct TiledAttention<double>;

}  // namespace opweave::routines
