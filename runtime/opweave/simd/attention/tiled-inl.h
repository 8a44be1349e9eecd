// Attention tile by tile, with an online softmax.
#if defined(OPWEAVE_SIMD_ATTENTION_TILED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_ATTENTION_TILED_INL_H
#undef OPWEAVE_SIMD_ATTENTION_TILED_INL_H
#else
#define OPWEAVE_SIMD_ATTENTION_TILED_INL_H
#endif

#include "opweave/base/interruption.h"
#include "opweave/simd/attention/tiles-inl.h"
#include "opweave/simd/templates/softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// Works on transposed scores, with a lane for each query. K and V are then the factors that the matrix
/// kernel reads where they lie, and the softmax needs no sums across lanes. A strip is as many queries as the
/// kernel has columns. Strips and key tiles are cut by shape alone, so neither threads nor tuning change a
/// bit.
template <class C>
class TiledAttention {
 public:
  static constexpr int64_t kStrip = Tile<C>::kColumns;
  /// A whole number of strips, so that a causal mask cuts only one tile of each.
  static constexpr int64_t kKeys = 48;

  static runtime::TileGeometry GeometryOf(const AttentionProblem& problem) {
    return {problem.score_shape(), runtime::kElementTypeOf<C>, problem.softmax_type, kStrip, kKeys, true};
  }

  static void Run(const AttentionProblem& problem, const runtime::TiledModifier* score_mod,
                  const runtime::TiledModifier* prob_mod, runtime::Team team, int64_t query_tile) {
    const int64_t strips = runtime::DivideUp(problem.queries, kStrip);
    const int64_t heads = problem.batch * problem.heads;
    // Tiles shrink until the threads have enough to share.
    const int64_t tiles =
        std::max(runtime::DivideUp(strips, std::max<int64_t>(runtime::DivideUp(query_tile, kStrip), 1)),
                 std::min(strips, runtime::DivideUp(team.tasks, heads)));
    team.ForRanges(heads * tiles, [&](int64_t begin, int64_t end) HWY_ATTR {
      TiledAttention worker(problem, score_mod, prob_mod, runtime::DivideUp(strips, tiles));
      for (int64_t unit = begin; unit < end; ++unit) {
        runtime::Interruption::Check();
        // Under a causal mask the last queries take longest, so they go first.
        const int64_t tile = tiles - 1 - unit % tiles;
        worker.Attend(unit / tiles, tile * strips / tiles, (tile + 1) * strips / tiles);
      }
    });
  }

 private:
  static constexpr int64_t kLanes = Tile<C>::kLanes;
  using V = Vec<C, kLanes>;
  using Step = WholeStep<kLanes>;

  /// The state of one strip. Each row has a column for each query.
  struct Strip {
    runtime::ScoreTile tile;
    int64_t columns;  ///< The queries, rounded up to whole vectors.
    C* peaks;
    C* totals;
    C* queries;  ///< head_size rows.
    C* results;  ///< value_size rows.
  };

  TiledAttention(const AttentionProblem& problem, const runtime::TiledModifier* score_mod,
                 const runtime::TiledModifier* prob_mod, int64_t most_strips)
      : problem_(problem),
        score_mod_(WorkerOf(score_mod)),
        prob_mod_(WorkerOf(prob_mod)),
        strips_(most_strips),
        states_(most_strips * StateSize()),
        key_buffer_(kKeys * runtime::RoundUp(problem.head_size, kLanes)),
        value_buffer_(std::max(kKeys, kStrip) * runtime::RoundUp(problem.value_size, kLanes)) {}

  int64_t StateSize() const { return (2 + problem_.head_size + problem_.value_size) * kStrip; }

  void Attend(int64_t head_index, int64_t first_strip, int64_t end_strip) {
    const int64_t batch = head_index / problem_.heads;
    const int64_t head = head_index % problem_.heads;
    const std::span<Strip> strips(strips_.data(), end_strip - first_strip);
    for (size_t index = 0; index < strips.size(); ++index) {
      const int64_t first = (first_strip + static_cast<int64_t>(index)) * kStrip;
      strips[index] = Start({batch, head, first, std::min(kStrip, problem_.queries - first), 0, 0},
                            states_.data() + index * StateSize());
    }
    const HeadMatrix keys(problem_.k, batch, head / problem_.group());
    const HeadMatrix values(problem_.v, batch, head / problem_.group());
    // prob_mod needs the final probabilities, so a first pass only finds each row's peak and total.
    PassOverKeys(strips, keys, values, prob_mod_ ? Pass::kTotals : Pass::kOnline);
    if (prob_mod_) PassOverKeys(strips, keys, values, Pass::kProbabilities);
    for (const Strip& strip : strips) Finish(strip);
  }

  Strip Start(const runtime::ScoreTile& tile, C* state) const {
    const Strip strip{tile,
                      runtime::RoundUp(tile.queries, kLanes),
                      state,
                      state + kStrip,
                      state + 2 * kStrip,
                      state + (2 + problem_.head_size) * kStrip};
    std::fill_n(state, StateSize(), 0);
    std::fill_n(strip.peaks, kStrip, -kInfinity);
    const HeadMatrix queries = HeadMatrix(problem_.q, tile.batch, tile.head).From(tile.first_query);
    if (problem_.head_size > 0)
      LoadTile(queries.Transposed(), problem_.head_size, tile.queries, strip.queries, kStrip);
    ScaleRow<C>(strip.queries, problem_.head_size * kStrip, problem_.scale);
    return strip;
  }

  enum class Pass { kOnline, kTotals, kProbabilities };

  void PassOverKeys(std::span<Strip> strips, const HeadMatrix& all_keys, const HeadMatrix& all_values,
                    Pass pass) {
    const int64_t head_size = problem_.head_size;
    const int64_t value_size = problem_.value_size;
    for (int64_t first = 0; first < problem_.keys; first += kKeys) {
      const int64_t count = std::min(kKeys, problem_.keys - first);
      const int64_t next = std::min(first + kKeys, problem_.keys - 1);
      MatrixView<C> keys{};
      MatrixView<C> values{};
      bool is_first_use = true;
      for (Strip& strip : strips) {
        strip.tile.first_key = first;
        strip.tile.keys = count;
        if (pass != Pass::kProbabilities && score_mod_ && score_mod_->Hides(strip.tile)) continue;
        if (is_first_use) keys = ViewOfTile(all_keys.From(first), count, head_size, key_buffer_.data());
        if (is_first_use && pass != Pass::kTotals)
          values = ViewOfTile(all_values.From(first), count, value_size, value_buffer_.data());
        MultiplyOrClear<C>({keys.data, keys.row_stride, keys.column_stride, strip.queries, kStrip, scores_,
                            kStrip, count, head_size, strip.columns, false, all_keys.From(next).data,
                            is_first_use ? all_keys.DenseBytes(kKeys, head_size) : 0});
        if (score_mod_) score_mod_->Apply(strip.tile, scores_);
        if (pass == Pass::kProbabilities) {
          MakeProbabilities(strip);
          prob_mod_->Apply(strip.tile, scores_);
        } else {
          MakeWeights(strip, pass == Pass::kOnline ? value_size : 0);
        }
        if (pass != Pass::kTotals) {
          MultiplyStrip<C>({values.data, values.column_stride, values.row_stride, scores_, kStrip,
                            strip.results, kStrip, value_size, count, strip.columns, true,
                            all_values.From(next).data,
                            is_first_use ? all_values.DenseBytes(kKeys, value_size) : 0});
        }
        is_first_use = false;
      }
    }
  }

  /// Turns scores into weights beside the peak so far, and scales what came before to that peak.
  HWY_NOINLINE void MakeWeights(const Strip& strip, int64_t result_rows) {
    const FoldMaxIgnoringNan higher;
    const int64_t keys = strip.tile.keys;
    for (Step step{0}; step.at < strip.columns; step.at += kLanes) {
      const V before = step.Load(strip.peaks);
      V peak = before;
      V other = step.Load(scores_ + (keys - 1) * kStrip);
      for (int64_t key = 0; key + 1 < keys; key += 2) {
        peak = higher(peak, step.Load(scores_ + key * kStrip));
        other = higher(other, step.Load(scores_ + (key + 1) * kStrip));
      }
      peak = higher(peak, other);
      const V shift = ShiftFor(peak);
      V total(0);
      for (C* row = scores_; row != scores_ + keys * kStrip; row += kStrip) {
        const V weight = Weight(step.Load(row) - shift);
        step.Store(weight, row);
        total = total + weight;
      }
      const V decay = Weight(before - shift);
      step.Store(peak, strip.peaks);
      step.Store(detail::MulAdd(step.Load(strip.totals), decay, total), strip.totals);
      if (hn::AllTrue(typename V::Truth::D(), (decay == 1).raw)) continue;
      for (C* row = strip.results; row != strip.results + result_rows * kStrip; row += kStrip)
        step.Store(step.Load(row) * decay, row);
    }
  }

  HWY_NOINLINE void MakeProbabilities(const Strip& strip) {
    for (Step step{0}; step.at < strip.columns; step.at += kLanes) {
      const V shift = ShiftFor(step.Load(strip.peaks));
      const V normalizer = Normalizer(step.Load(strip.totals));
      for (C* row = scores_; row != scores_ + strip.tile.keys * kStrip; row += kStrip)
        step.Store(ExpOfNegative(step.Load(row) - shift) * normalizer, row);
    }
  }

  void Finish(const Strip& strip) {
    constexpr int64_t kWidth = sizeof(C);
    const int64_t size = problem_.value_size;
    for (Step step{0}; step.at < strip.columns && !prob_mod_; step.at += kLanes) {
      const V total = step.Load(strip.totals);
      const V normalizer = Normalizer(total);
      for (C* row = strip.results; row != strip.results + size * kStrip; row += kStrip)
        step.Store(Where(total == 0, total, step.Load(row) * normalizer), row);
    }
    runtime::CopyAxis axes[] = {{strip.tile.queries, kWidth, size * kWidth}, {size, kStrip * kWidth, kWidth}};
    runtime::StridedCopy(reinterpret_cast<const std::byte*>(strip.results),
                         reinterpret_cast<std::byte*>(value_buffer_.data()), kWidth, axes);
    StoreRows(value_buffer_.data(), size, strip.tile.queries, size,
              HeadMatrix(problem_.y, strip.tile.batch, strip.tile.head).From(strip.tile.first_query));
  }

  const AttentionProblem& problem_;
  std::unique_ptr<runtime::TileWorker> score_mod_;
  std::unique_ptr<runtime::TileWorker> prob_mod_;
  runtime::Scratch<Strip> strips_;
  runtime::Scratch<C> states_;
  runtime::Scratch<C> key_buffer_;
  runtime::Scratch<C> value_buffer_;
  /// A modifier works in whole steps of the elementwise loop.
  alignas(64) C scores_[runtime::RoundUp(kKeys * kStrip, runtime::kMaxLoopStep)] = {};
};

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
