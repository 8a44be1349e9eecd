// Turns a sweep of a row formula into a rowwise::SweepLoop for the current instruction set.
#if defined(OPWEAVE_SIMD_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_SWEEP_INL_H
#undef OPWEAVE_SIMD_SWEEP_INL_H
#else
#define OPWEAVE_SIMD_SWEEP_INL_H
#endif

#include "opweave/routines/rowwise/driver.h"
#include "opweave/simd/sweep_cursors-inl.h"
#include "opweave/simd/sweep_totals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

using rowwise::SweepLoop;

/// A result of type T that is folded.
template <class Fold, class T>
struct Folded {};

template <class... F>
struct Folds {};

/// How much a sweep computes, which decides the loops that are compiled for it. With one value for each row,
/// it gets a single general loop. With one for each element, it also gets a quicker loop for the usual call,
/// which is unrolled if the formula is cheap.
enum class Work { kPerRow, kCostly, kCheap };

namespace detail {

template <size_t kCastBytes, Work kWork, class... Operands>
struct SweepGeometry {
  using Widest = typename Geometry<kCastBytes, Operands...>::Widest;
  static constexpr size_t kLanes = std::min<size_t>(HWY_LANES(Widest), rowwise::kSweepLanes);
  /// A costly formula hides the latency of its fold, and the loop's own work.
  static constexpr size_t kUnroll = kWork == Work::kCheap && kLanes > 1 ? 4 : 1;
  static constexpr size_t kStep = kLanes * kUnroll;
};

template <class Formula, Work kWork, uint64_t kHeld, class In, class Out, class Totals, class InIndices,
          class OutIndices, class FoldIndices>
struct SweepBody;

template <class Formula, Work kWork, uint64_t kHeld, class... In, class... Out, class... Fold, class... Total,
          size_t... kIn, size_t... kOut, size_t... kFold>
struct SweepBody<Formula, kWork, kHeld, Inputs<In...>, Outputs<Out...>, Folds<Folded<Fold, Total>...>,
                 std::index_sequence<kIn...>, std::index_sequence<kOut...>, std::index_sequence<kFold...>> {
  using G = SweepGeometry<CastBytes<Formula>(), kWork, In..., Out..., TermOf<Fold, Total>...>;
  static constexpr size_t kFirstOut = sizeof...(In);
  static constexpr size_t kFirstFold = kFirstOut + sizeof...(Out);
  static constexpr bool kTakesWays = rowwise::TakesInterleavedFolds(sizeof...(In), sizeof...(Out)) &&
                                     (sizeof...(Fold) > 0) && !(std::is_same_v<Fold, FoldPlace> || ...);

  enum class Way {
    kUsual,     ///< Exactly the inputs in kHeld are held, and each row is folded.
    kAnyAlong,  ///< Any inputs may be held, and each row is folded.
    kAnyDown,   ///< Any inputs may be held, and each column is folded.
  };

  static constexpr bool IsUsuallyHeld(size_t input) { return input < 64 && (kHeld >> input & 1U) != 0; }

  template <Way kWay, size_t kInput, class T>
  using InputCursor =
      std::conditional_t<kWay != Way::kUsual, AnyCursor<T, G>,
                         std::conditional_t<IsUsuallyHeld(kInput), HeldCursor<T, G>, RunCursor<T, G>>>;

  static void Run(const rowwise::SweepCall& call) {
    const auto formula = WithAttributes<Formula>(call.attributes);
    if constexpr (sizeof...(Fold) > 0) {
      if (call.folds_down)
        return FoldDown(formula, call, Parking<In, G>()..., ColumnTotals<Fold, Total, G>(call.columns)...);
    }
    if constexpr (kWork != Work::kPerRow && G::kLanes > 1 && !kFavoursShortCode) {
      if (((IsUsuallyHeld(kIn) == call.operands[kIn].held) && ...))
        return RunRows<Way::kUsual>(formula, call, Parking<In, G>()...);
    }
    RunRows<Way::kAnyAlong>(formula, call, Parking<In, G>()...);
  }

  template <Way kWay>
  static HWY_INLINE void RunRows(Formula formula, const rowwise::SweepCall call, Parking<In, G>&&... parked) {
    for (int64_t row = 0; row < call.rows; ++row)
      RunAndFinishRow<kWay>(formula, call, row, parked..., RowTotal<Fold, Total, G>()...);
  }

  template <Way kWay>
  static HWY_INLINE void RunAndFinishRow(Formula formula, const rowwise::SweepCall& call, int64_t row,
                                         Parking<In, G>&... parked, RowTotal<Fold, Total, G>&&... totals) {
    RunRow<kWay>(formula, call, {call.operands[kIn], row, &parked}...,
                 {call.operands[kFirstOut + kOut], row}..., totals...);
    if constexpr (kTakesWays) {
      if (call.ways == 2) return (totals.template FinishWays<2>(call.operands[kFirstFold + kFold], row), ...);
      if (call.ways == 4) return (totals.template FinishWays<4>(call.operands[kFirstFold + kFold], row), ...);
    }
    (totals.Finish(call.operands[kFirstFold + kFold], row, call.first_place), ...);
  }

  static HWY_INLINE void FoldDown(Formula formula, const rowwise::SweepCall call, Parking<In, G>&&... parked,
                                  ColumnTotals<Fold, Total, G>&&... totals) {
    for (int64_t row = 0; row < call.rows; ++row) {
      RunRow<Way::kAnyDown>(formula, call, {call.operands[kIn], row, &parked}...,
                            {call.operands[kFirstOut + kOut], row}..., totals.Start(row)...);
    }
    (totals.Finish(call.operands[kFirstFold + kFold], call.columns, call.first_place), ...);
  }

  /// There is no tail code: the last vector overlaps the one before.
  template <Way kWay, class... Totals>
  static HWY_INLINE void RunRow(Formula formula, const rowwise::SweepCall& call,
                                InputCursor<kWay, kIn, In>... in, RunCursor<Out, G>... out,
                                Totals&&... totals) {
    constexpr int64_t kLanes = G::kLanes;
    constexpr bool kUnrolls = G::kUnroll > 1 && kWay != Way::kAnyAlong && !kFavoursShortCode;
    [[maybe_unused]] const int64_t whole_steps = call.columns & -int64_t{G::kStep};
    // If a vector is too narrow to have a lane for each way, the running totals share the ways out.
    constexpr bool kMayLackLanes = kTakesWays && kLanes < rowwise::kMaxFoldWays && kWay != Way::kAnyDown;
    [[maybe_unused]] const bool lacks_lanes = kMayLackLanes && call.ways > kLanes;
    int64_t at = 0;
    if constexpr (kUnrolls) {
      if (whole_steps > 0) {
        for (; at < whole_steps; at += G::kStep) {
          KeepAsOneIndex(at);
          if (call.prefetch) (in.Prefetch(at, G::kUnroll), ...), (out.Prefetch(at, G::kUnroll), ...);
#pragma GCC unroll 4
          for (size_t part = 0; part < G::kUnroll; ++part) {
            const auto results = formula(in.Load(at, part)...);
            (out.Store(ResultAt<kOut>(results), at, part), ...);
            (totals.Add(ResultAt<sizeof...(Out) + kFold>(results), part), ...);
          }
          (totals.Advance(G::kUnroll), ...);
        }
        if (!lacks_lanes) (totals.Gather(), ...);
      }
      if (call.prefetch && at < call.columns)
        (in.Prefetch(at, G::kUnroll), ...), (out.Prefetch(at, G::kUnroll), ...);
    }
    for (; at < call.columns; at += kLanes) {
      KeepAsOneIndex(at);
      [[maybe_unused]] int64_t begin = 0;
      [[maybe_unused]] int64_t end = kLanes;
      if (HWY_UNLIKELY(kLanes > 1 && call.columns - at < kLanes)) {
        begin = at > 0 ? at + kLanes - call.columns : 0;
        end = begin + call.columns - at;
        at -= begin;
      }
      if (!kFavoursShortCode && !kUnrolls && kLanes > 1 && call.prefetch)
        (in.Prefetch(at, 1), ...), (out.Prefetch(at, 1), ...);
      const auto results = formula(in.Load(at, 0)...);
      (out.Store(ResultAt<kOut>(results), at, 0), ...);
      (totals.AddSome(ResultAt<sizeof...(Out) + kFold>(results), begin, end), ...);
      (totals.Advance(1), ...);
      if constexpr (kMayLackLanes) {
        if (lacks_lanes) {
          (totals.Rotate(), ...);
          continue;
        }
      }
      if constexpr (G::kUnroll > 1 && !kUnrolls && kWay != Way::kAnyDown) {
        if (at + kLanes <= whole_steps) (totals.Rotate(), ...);
        if (at + kLanes == whole_steps) (totals.Gather(), ...);
      }
    }
  }

  /// Hides the index from the compiler, which would otherwise give each operand and each prefetch a pointer
  /// of its own, and run out of registers.
  static HWY_INLINE void KeepAsOneIndex(int64_t& at) { asm("" : "+r"(at)); }
};

template <class Formula, Work kWork, uint64_t kHeld, class... In, class... Out, class... Total>
constexpr SweepLoop MakeSweep(Inputs<In...> inputs, Outputs<Out...> outputs, Folds<Total...> folds) {
  return SweepBody<Formula, kWork, kHeld, decltype(inputs), decltype(outputs), decltype(folds),
                   std::index_sequence_for<In...>, std::index_sequence_for<Out...>,
                   std::index_sequence_for<Total...>>::Run;
}

}  // namespace detail

/// The loop that applies a formula to operands of these types, stores its first results and folds the rest.
/// `kHeld` has a bit for each input that is usually held, that is, broadcast along the row.
template <class Formula, class In, class Out, class Totals, Work kWork, uint64_t kHeld>
inline constexpr SweepLoop kSweep = detail::MakeSweep<Formula, kWork, kHeld>(In{}, Out{}, Totals{});

/// Stands for a sweep that sums back, which needs no loop.
inline constexpr SweepLoop kSumBack = nullptr;

/// The routine of a row formula with these sweeps.
template <SweepLoop... kSweeps>
void RowFormula(runtime::RoutineCall& call) {
  static constexpr SweepLoop kLoops[] = {kSweeps...};
  routines::RunRowFormula(call, kLoops);
}

/// The routine of a formula that mixes floats, from those for its variant's own type and the two wider ones.
template <runtime::Routine kOwn, runtime::Routine kInFloat32, runtime::Routine kInFloat64>
void MixingFloats(runtime::RoutineCall& call) {
  routines::RunMixingFloats(call, kOwn, kInFloat32, kInFloat64);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
