#include "opweave/microkernels/attention.h"

#include <utility>

#include "opweave/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "opweave/microkernels/attention.cc"
#include <hwy/foreach_target.h>

#include "opweave/microkernels/store-inl.h"
#include "opweave/microkernels/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {
namespace {

using microkernels::DotProducts;
using microkernels::OnlineSoftmax;

/// How far a score may pass the peak before that is raised, and the results so far are rescaled.
constexpr double kPeakSlack = 2;

/// exp(x) up to kPeakSlack, as a weight beside one of 1. A weight too small to change any sum becomes 0,
/// because subnormal numbers would slow the product that follows.
template <size_t N>
HWY_INLINE Vec<double, N> Weight(Vec<double, N> x) {
  constexpr double kLowest = -600;
  return ZeroWhere(x < kLowest, detail::ExpOfNormal(detail::AtLeast(x, kLowest)));
}

/// The range reduction is one multiply-add, whose error is below that of rounding x.
template <size_t N>
HWY_INLINE Vec<float, N> Weight(Vec<float, N> x) {
  using V = Vec<float, N>;
  // A minimax fit of 2^r for |r| <= 1/2.
  constexpr std::array kPowerFit = {1.0F,          0.693147004F,   0.240222424F,
                                    0.0555073358F, 0.00967151299F, 0.00132647308F};
  constexpr float kAdded = detail::kRounder<float> + detail::Constants<float>::kExponentBias;
  const V rounded = detail::MulAdd(x, std::numbers::log2e, kAdded);
  const V r = detail::MulAdd(x, std::numbers::log2e, kAdded - rounded);
  return ZeroWhere(x < -70, detail::PolynomialInPairs(r, r * r, kPowerFit) *
                                detail::PowerFromBits<float>(Unsigned(rounded)));
}

/// What to subtract from scores whose greatest is `peak`. While all are -inf, that is 0.
template <class V>
HWY_INLINE V ShiftFor(V peak) {
  return Where(peak == -kInfinity, V(0), peak);
}

/// What turns weights into probabilities. A fully masked row, whose total is 0, stays 0.
template <class V>
HWY_INLINE V Normalizer(V total) {
  return Where(total == 0, total, 1 / total);
}

template <class C>
struct Attention {
  static constexpr int64_t kLanes = Tile<C>::kLanes;
  static constexpr int64_t kStrip = Tile<C>::kColumns;
  using V = Vec<C, kLanes>;
  using One = Vec<C, 1>;
  using Step = WholeStep<kLanes>;

  /// Calls visit(T{}) for the type of a float that is no wider than C.
  template <class Visit>
  static HWY_INLINE void VisitFloatType(int32_t type, const Visit& visit) {
    if (type == runtime::kFloat16) return visit(Float16{});
    if (type == runtime::kBfloat16) return visit(Bfloat16{});
    type == runtime::kFloat32 ? visit(float{}) : visit(C{});
  }

  static void Load(const Matrix& from, int64_t rows, int64_t columns, void* to, int64_t stride) {
    if (from.type == runtime::kBool) return PackBlock<uint8_t, C>(from, rows, columns, to, stride);
    VisitFloatType(from.type, [&]<class T>(T) HWY_ATTR { PackBlock<T, C>(from, rows, columns, to, stride); });
  }

  static void Store(const C* from, int64_t stride, int64_t rows, int64_t columns, const Matrix& to) {
    VisitFloatType(to.type, [&]<class T>(T) HWY_ATTR {
      for (int64_t row = 0; row < rows; ++row) {
        ForEachStep<kLanes>(columns, [source = from + row * stride, target = to.From(row).as<T>()](auto step)
                                         HWY_ATTR { step.Store(Cast<T>(step.Load(source)), target); });
      }
    });
  }

  static void Scale(C* row, int64_t length, C factor) {
    ForEachStep<kLanes>(length, [=](auto step) HWY_ATTR { step.Store(step.Load(row) * factor, row); });
  }

  static void WeighColumns(const OnlineSoftmax<C>& state, C* scores, int64_t keys, int64_t result_rows) {
    const FoldMaxIgnoringNan higher;
    const auto [columns, peaks, totals, results] = state;
    for (Step step{0}; step.at < columns; step.at += kLanes) {
      const V before = step.Load(peaks);
      V highest[] = {before, before, before, before};
      int64_t key = 0;
      for (; key + 4 <= keys; key += 4) {
        Unrolled<4>([&](int64_t part) OPWEAVE_INLINE_LAMBDA {
          highest[part] = higher(highest[part], step.Load(scores + (key + part) * kStrip));
        });
      }
      for (; key < keys; ++key) highest[0] = higher(highest[0], step.Load(scores + key * kStrip));
      const V greatest = higher(higher(highest[0], highest[1]), higher(highest[2], highest[3]));
      const V peak = Where(greatest - before <= kPeakSlack, before, greatest);
      const V shift = ShiftFor(peak);
      V total(0);
      for (C* row = scores; row != scores + keys * kStrip; row += kStrip) {
        const V weight = Weight(step.Load(row) - shift);
        step.Store(weight, row);
        total = total + weight;
      }
      const V decay = Weight(before - shift);
      step.Store(peak, peaks);
      step.Store(detail::MulAdd(step.Load(totals), decay, total), totals);
      if (detail::All(decay == 1)) continue;
      for (C* row = results; row != results + result_rows * kStrip; row += kStrip)
        step.Store(step.Load(row) * decay, row);
    }
  }

  static void MakeProbabilities(const OnlineSoftmax<C>& state, C* scores, int64_t keys) {
    for (Step step{0}; step.at < state.columns; step.at += kLanes) {
      const V shift = ShiftFor(step.Load(state.peaks));
      const V normalizer = Normalizer(step.Load(state.totals));
      for (C* row = scores; row != scores + keys * kStrip; row += kStrip)
        step.Store(ExpOfScores(step.Load(row) - shift) * normalizer, row);
    }
  }

  static void NormalizeColumns(const OnlineSoftmax<C>& state, int64_t result_rows) {
    C* const results = state.results;
    for (Step step{0}; step.at < state.columns; step.at += kLanes) {
      const V total = step.Load(state.totals);
      const V normalizer = Normalizer(total);
      for (C* row = results; row != results + result_rows * kStrip; row += kStrip)
        step.Store(Where(total == 0, total, step.Load(row) * normalizer), row);
    }
  }

  /// Two keys with the queries from `row` onward.
  template <size_t... kRow>
  static HWY_INLINE void DotBlock(const DotProducts<C>& dots, int64_t first, int64_t second, int64_t row,
                                  std::index_sequence<kRow...> /*rows*/) {
    V with_first[] = {(static_cast<void>(kRow), V(0))...};
    V with_second[] = {(static_cast<void>(kRow), V(0))...};
    const C* queries = dots.queries + row * dots.depth;
    for (Step step{0}; step.at < dots.depth; step.at += kLanes) {
      const V a = step.Load(dots.keys + first * dots.key_stride);
      const V b = step.Load(dots.keys + second * dots.key_stride);
      const V query[] = {step.Load(queries + kRow * dots.depth)...};
      ((with_first[kRow] = detail::MulAdd(query[kRow], a, with_first[kRow])), ...);
      ((with_second[kRow] = detail::MulAdd(query[kRow], b, with_second[kRow])), ...);
    }
    ((dots.scores[(row + kRow) * dots.score_stride + first] = FoldLanes<FoldSum>(with_first[kRow])), ...);
    ((dots.scores[(row + kRow) * dots.score_stride + second] = FoldLanes<FoldSum>(with_second[kRow])), ...);
  }

  static void Dot(const DotProducts<C>& dots) {
    for (int64_t key = 0; key < dots.key_count; key += 2) {
      // An odd last key is computed twice.
      const int64_t second = std::min(key + 1, dots.key_count - 1);
      for (const int64_t ahead : {key, second}) {
        for (const auto& [rows, bytes] : dots.next) {
          for (int64_t line = 0; line < bytes; line += 64)
            __builtin_prefetch(rows.From(ahead).data + line, 0, 2);
        }
      }
      int64_t row = 0;
      for (; row + 4 <= dots.query_count; row += 4)
        DotBlock(dots, key, second, row, std::make_index_sequence<4>());
      if (row + 2 <= dots.query_count)
        DotBlock(dots, key, second, std::exchange(row, row + 2), std::make_index_sequence<2>());
      if (row < dots.query_count) DotBlock(dots, key, second, row, std::make_index_sequence<1>());
    }
  }

  static HWY_INLINE C PeakOfRow(const C* x, int64_t length) {
    return FoldRow<FoldMaxIgnoringNan, C, kLanes>(length, [=](auto step) HWY_ATTR { return step.Load(x); });
  }

  static C WeighRow(C* scores, int64_t keys, C& peak, C& total) {
    const One before(peak);
    peak = std::max(peak, PeakOfRow(scores, keys));
    const C shift = hn::GetLane(ShiftFor(One(peak)).raw);
    const C decay = hn::GetLane(Weight(before - shift).raw);
    total = total * decay + FoldRow<FoldSum, C, kLanes>(keys, [=](auto step) HWY_ATTR {
              const V weight = Weight(step.Load(scores) - shift);
              step.Store(weight, scores);
              return weight;
            });
    return decay;
  }

  static void Merge(const C* part, C part_peak, C peak, C* sum, int64_t length, bool accumulate) {
    const V decay = Weight(part_peak - ShiftFor(V(peak)));
    for (Step step{0}; step.at < length; step.at += kLanes)
      step.Store(detail::MulAdd(step.Load(part), decay, accumulate ? step.Load(sum) : V(0)), sum);
  }

  static void Softmax(const C* x, C* y, int64_t length) {
    const V peak(PeakOfRow(x, length));
    const V total(FoldRow<FoldSum, C, kLanes>(length, [=](auto step) HWY_ATTR {
      const V term = ExpOfNegative(step.PadWith(step.Load(x) - peak, V(-1)));
      step.Store(term, y);
      return term;
    }));
    const V scale = 1 / total;
    ForEachStep<kLanes>(length, [=](auto step) HWY_ATTR { step.Store(step.Load(y) * scale, y); });
  }

  static void SoftCap(C* scores, int64_t stride, int64_t rows, int64_t columns, C cap) {
    for (int64_t row = 0; row < rows; ++row) {
      ForEachStep<kLanes>(columns, [at = scores + row * stride, cap, inverse = 1 / cap](auto step)
                                       HWY_ATTR { step.Store(Tanh(step.Load(at) * inverse) * cap, at); });
    }
  }

  static void ApplyMask(C* scores, const C* mask, int64_t stride, int64_t rows, int64_t columns,
                        bool holds_bools) {
    for (int64_t row = 0; row < rows; ++row, scores += stride, mask += stride) {
      ForEachStep<kLanes>(columns, [=](auto step) HWY_ATTR {
        const V score = step.Load(scores);
        const V value = step.Load(mask);
        step.Store(holds_bools ? Where(value == 0, V(-kInfinity), score) : score + value, scores);
      });
    }
  }

  static constexpr microkernels::AttentionMicrokernels<C> kDescriptor = {
      .load = Load,
      .store = Store,
      .scale = Scale,
      .weigh_columns = WeighColumns,
      .make_probabilities = MakeProbabilities,
      .normalize_columns = NormalizeColumns,
      .dot = Dot,
      .weigh_row = WeighRow,
      .merge = Merge,
      .softmax = Softmax,
      .soft_cap = SoftCap,
      .apply_mask = ApplyMask};
};

template <class C>
constexpr const microkernels::AttentionMicrokernels<C>* kAttention = &Attention<C>::kDescriptor;

}  // namespace
}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opweave::microkernels {

template <class C>
const AttentionMicrokernels<C>& AttentionFor(runtime::InstructionSet instruction_set) {
  using namespace simd;
  static constexpr const AttentionMicrokernels<C>* kTable[] = OPWEAVE_PER_INSTRUCTION_SET(kAttention<C>);
  return *WidestUpTo(instruction_set, kTable);
}

template const AttentionMicrokernels<float>& AttentionFor(runtime::InstructionSet);
template const AttentionMicrokernels<double>& AttentionFor(runtime::InstructionSet);

}  // namespace opweave::microkernels
#endif
