// Turns a sweep of a row formula into a rowwise::SweepLoop for the current instruction set.
#if defined(OPWEAVE_SIMD_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_SWEEP_INL_H
#undef OPWEAVE_SIMD_SWEEP_INL_H
#else
#define OPWEAVE_SIMD_SWEEP_INL_H
#endif

#include "opweave/routines/rowwise/driver.h"
#include "opweave/rowwise/call_types.h"
#include "opweave/rowwise/sweep_call.h"
#include "opweave/simd/loop-inl.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

using rowwise::SweepLoop;

/// A result of type T that is folded.
template <class Fold, class T>
struct Folded {};

template <class... F>
struct Folds {};

struct FoldPlace;

namespace detail {

template <size_t kCastBytes, bool kIsCheap, class... Operands>
struct SweepGeometry {
  using Widest = typename Geometry<kCastBytes, Operands...>::Widest;
  static constexpr size_t kLanes = std::min<size_t>(HWY_LANES(Widest), rowwise::kSweepLanes);
  /// A costly formula hides the latency of its fold, and the loop's own work.
  static constexpr size_t kUnroll = kIsCheap && kLanes > 1 ? 4 : 1;
  static constexpr size_t kStep = kLanes * kUnroll;
};

/// One operand's place in a row. A held operand is parked and does not advance.
template <class T, class G>
class SweepCursor {
 public:
  using Stored = typename Lanes<T>::Stored;

  HWY_INLINE SweepCursor(const rowwise::SweepOperand& operand, int64_t row, Parking<T, G>* parking = nullptr)
      : at_(operand.data + row * operand.row_stride), ahead_(operand.ahead), stream_(operand.stream) {
    if (parking == nullptr || !operand.held) return;
    using Part = Vec<Stored, G::kLanes>;
    Stored value;
    std::memcpy(&value, at_, sizeof(value));
#pragma GCC unroll 4
    for (size_t part = 0; part < G::kUnroll; ++part)
      hn::StoreU(Part(value).raw, typename Part::D(), parking->elements + part * G::kLanes);
    at_ = reinterpret_cast<std::byte*>(parking->elements);
    width_ = 0;
  }

  HWY_INLINE void Advance(int64_t elements) { at_ += elements * width_; }

  /// An integer sum, because the address may lie past the array.
  HWY_INLINE void Prefetch(size_t vectors) const {
    if (ahead_ == 0) return;
#pragma GCC unroll 4
    for (size_t line = 0; line < vectors * G::kLanes * sizeof(Stored); line += 64) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(at_) + ahead_ + line));
    }
  }

  HWY_INLINE auto Load(size_t part) const {
    return Lanes<T>::template Load<G::kLanes, typename G::Widest>(At(part));
  }

  template <class V>
  HWY_INLINE void Store(V value, size_t part) const {
    Lanes<T>::Store(value, At(part), stream_);
  }

 private:
  HWY_INLINE std::byte* At(size_t part) const { return at_ + part * G::kLanes * sizeof(Stored); }

  std::byte* at_;
  int64_t width_ = sizeof(Stored);
  int64_t ahead_;
  bool stream_;
};

/// The total of one row, in registers.
template <class Fold, class T, class G>
class RowTotal {
 public:
  using V = Vec<T, G::kLanes>;

  HWY_INLINE RowTotal() : first_(Identity()), second_(first_), third_(first_), fourth_(first_) {}

  HWY_INLINE void Add(V term, size_t part) {
    V& total = part == 0 ? first_ : (part == 1 ? second_ : (part == 2 ? third_ : fourth_));
    total = Fold()(total, term);
  }

  /// Takes the lanes from `begin` to `end` only.
  HWY_INLINE void AddSome(V term, size_t begin, size_t end) {
    const typename V::D d;
    if (HWY_UNLIKELY(end - begin < G::kLanes))
      term = hn::IfThenElse(hn::AndNot(hn::FirstN(d, begin), hn::FirstN(d, end)), term.raw, Identity().raw);
    Add(term, 0);
  }

  HWY_INLINE void Advance(size_t /*vectors*/) {}

  HWY_INLINE void Gather() { first_ = Fold()(Fold()(first_, second_), Fold()(third_, fourth_)); }

  HWY_INLINE T Total() const { return FoldLanes<Fold>(first_); }

  HWY_INLINE void Finish(const rowwise::SweepOperand& operand, int64_t row, int64_t /*first_place*/) const {
    const T total = Total();
    std::memcpy(operand.data + row * operand.row_stride, &total, sizeof(total));
  }

 private:
  static HWY_INLINE V Identity() { return V(scalar::Cast<T>(Fold::kIdentity)); }

  V first_;
  V second_;
  V third_;
  V fourth_;
};

/// The totals of all columns. The last vector of a row, which may overlap the one before, has its own.
template <class Fold, class T, class G>
class ColumnTotals {
 public:
  using V = Vec<T, G::kLanes>;

  class Cursor {
   public:
    HWY_INLINE explicit Cursor(T* first) : at_(first) {}

    HWY_INLINE void Add(V term, size_t part) {
      const typename V::D d;
      T* const total = at_ + part * G::kLanes;
      hn::StoreU(Fold()(V(hn::LoadU(d, total)), term).raw, d, total);
    }
    HWY_INLINE void AddSome(V term, size_t /*begin*/, size_t /*end*/) { Add(term, 0); }
    HWY_INLINE void Advance(size_t vectors) { at_ += vectors * G::kLanes; }
    HWY_INLINE void Gather() {}

   private:
    T* at_;
  };

  HWY_INLINE explicit ColumnTotals(int64_t columns) {
    for (int64_t at = 0; at < columns; at += G::kLanes)
      hn::StoreU(V(scalar::Cast<T>(Fold::kIdentity)).raw, typename V::D(), totals_ + at);
  }

  HWY_INLINE Cursor Start(int64_t /*row*/) { return Cursor(totals_); }

  HWY_INLINE void Finish(const rowwise::SweepOperand& operand, int64_t columns, int64_t /*first_place*/) const {
    const int64_t last = std::max<int64_t>(columns - G::kLanes, 0);
    for (int64_t at = 0; at < columns; at += G::kLanes)
      StoreVector(V(hn::LoadU(typename V::D(), totals_ + at)), operand.data + std::min(at, last) * sizeof(T),
                  false);
  }

 private:
  alignas(HWY_MAX_BYTES) T totals_[rowwise::kMaxFoldedColumns];
};

/// A block is so short that its own keys fit in 32 bits, those of abstentions far below the others.
HWY_INLINE int64_t KeyInRow(int32_t key, int64_t first_place) {
  const int64_t moved = key < 0 ? key - first_place : key + first_place;
  return key < rowwise::kAbstains / 2 ? INT64_MIN : moved;
}

template <class G>
class RowTotal<FoldPlace, int64_t, G> {
 public:
  using V = Vec<int32_t, G::kLanes>;

  HWY_INLINE RowTotal() : places_(hn::Iota(typename V::D(), 0)) {}

  HWY_INLINE void Add(V votes, size_t part) { keys_.Add((places_ + V(part * G::kLanes)) ^ votes, part); }
  HWY_INLINE void AddSome(V votes, size_t begin, size_t end) {
    keys_.AddSome((places_ - V(begin)) ^ votes, begin, end);
  }
  HWY_INLINE void Advance(size_t vectors) { places_ = places_ + V(vectors * G::kLanes); }
  HWY_INLINE void Gather() { keys_.Gather(); }

  HWY_INLINE void Finish(const rowwise::SweepOperand& operand, int64_t row, int64_t first_place) const {
    const int64_t key = KeyInRow(keys_.Total(), first_place);
    std::memcpy(operand.data + row * operand.row_stride, &key, sizeof(key));
  }

 private:
  RowTotal<FoldMax, int32_t, G> keys_;
  V places_;
};

template <class G>
class ColumnTotals<FoldPlace, int64_t, G> {
 public:
  using V = Vec<int32_t, G::kLanes>;
  using Keys = ColumnTotals<FoldMax, int32_t, G>;

  struct Cursor : Keys::Cursor {
    HWY_INLINE void Add(V votes, size_t part) { Keys::Cursor::Add(place ^ votes, part); }
    HWY_INLINE void AddSome(V votes, size_t /*begin*/, size_t /*end*/) { Add(votes, 0); }

    V place;
  };

  HWY_INLINE explicit ColumnTotals(int64_t columns) : keys_(columns) {}

  HWY_INLINE Cursor Start(int64_t row) { return {keys_.Start(row), V(row)}; }

  HWY_INLINE void Finish(const rowwise::SweepOperand& operand, int64_t columns, int64_t first_place) const {
    int32_t keys[rowwise::kMaxFoldedColumns];
    keys_.Finish({reinterpret_cast<std::byte*>(keys), 0, 0, false, false}, columns, first_place);
    for (int64_t at = 0; at < columns; ++at) reinterpret_cast<int64_t*>(operand.data)[at] = KeyInRow(keys[at], first_place);
  }

 private:
  Keys keys_;
};

/// The type of a fold's terms.
template <class Fold, class Total>
using TermOf = std::conditional_t<std::is_same_v<Fold, FoldPlace>, int32_t, Total>;

template <class Formula, bool kIsCheap, class In, class Out, class Totals, class InIndices, class OutIndices,
          class FoldIndices>
struct SweepBody;

template <class Formula, bool kIsCheap, class... In, class... Out, class... Fold, class... Total,
          size_t... kIn, size_t... kOut, size_t... kFold>
struct SweepBody<Formula, kIsCheap, Inputs<In...>, Outputs<Out...>, Folds<Folded<Fold, Total>...>,
                 std::index_sequence<kIn...>, std::index_sequence<kOut...>, std::index_sequence<kFold...>> {
  using G = SweepGeometry<CastBytes<Formula>(), kIsCheap, In..., Out..., TermOf<Fold, Total>...>;
  static constexpr size_t kFirstOut = sizeof...(In);
  static constexpr size_t kFirstFold = kFirstOut + sizeof...(Out);

  static void Run(const rowwise::SweepCall& call) {
    const auto formula = WithAttributes<Formula>(call.attributes);
    if constexpr (sizeof...(Fold) > 0) {
      if (call.folds_down)
        return FoldDown(formula, call, Parking<In, G>()..., ColumnTotals<Fold, Total, G>(call.columns)...);
    }
    RunRows(formula, call, Parking<In, G>()...);
  }

  static HWY_INLINE void RunRows(Formula formula, const rowwise::SweepCall call, Parking<In, G>&&... parked) {
    for (int64_t row = 0; row < call.rows; ++row)
      RunAndFinishRow(formula, call, row, parked..., RowTotal<Fold, Total, G>()...);
  }

  static HWY_INLINE void RunAndFinishRow(Formula formula, const rowwise::SweepCall& call, int64_t row,
                                         Parking<In, G>&... parked, RowTotal<Fold, Total, G>&&... totals) {
    RunRow<G::kUnroll>(formula, call, {call.operands[kIn], row, &parked}...,
                       {call.operands[kFirstOut + kOut], row}..., totals...);
    (totals.Finish(call.operands[kFirstFold + kFold], row, call.first_place), ...);
  }

  static HWY_INLINE void FoldDown(Formula formula, const rowwise::SweepCall call, Parking<In, G>&&... parked,
                                  ColumnTotals<Fold, Total, G>&&... totals) {
    for (int64_t row = 0; row < call.rows; ++row) {
      RunRow<G::kUnroll>(formula, call, {call.operands[kIn], row, &parked}...,
                         {call.operands[kFirstOut + kOut], row}..., totals.Start(row)...);
    }
    (totals.Finish(call.operands[kFirstFold + kFold], call.columns, call.first_place), ...);
  }

  /// There is no tail code: the last vector overlaps the one before.
  template <size_t kUnroll, class... Totals>
  static HWY_INLINE void RunRow(Formula formula, const rowwise::SweepCall& call, SweepCursor<In, G>... in,
                                SweepCursor<Out, G>... out, Totals&&... totals) {
    constexpr int64_t kLanes = G::kLanes;
    int64_t left = call.columns;
    if constexpr (kUnroll > 1) {
      if (left >= int64_t{G::kStep}) {
        for (; left >= int64_t{G::kStep}; left -= G::kStep) {
          if (call.prefetch) (in.Prefetch(kUnroll), ...), (out.Prefetch(kUnroll), ...);
#pragma GCC unroll 4
          for (size_t part = 0; part < kUnroll; ++part) {
            const auto results = formula(in.Load(part)...);
            (out.Store(ResultAt<kOut>(results), part), ...);
            (totals.Add(ResultAt<sizeof...(Out) + kFold>(results), part), ...);
          }
          (in.Advance(G::kStep), ...), (out.Advance(G::kStep), ...), (totals.Advance(kUnroll), ...);
        }
        (totals.Gather(), ...);
      }
    }
    for (; left > 0; left -= kLanes) {
      [[maybe_unused]] int64_t begin = 0;
      [[maybe_unused]] int64_t end = kLanes;
      if (HWY_UNLIKELY(kLanes > 1 && left < kLanes)) {
        begin = call.columns > kLanes ? kLanes - left : 0;
        end = begin + left;
        (in.Advance(-begin), ...), (out.Advance(-begin), ...);
      }
      if (kLanes > 1 && call.prefetch) (in.Prefetch(1), ...), (out.Prefetch(1), ...);
      const auto results = formula(in.Load(0)...);
      (out.Store(ResultAt<kOut>(results), 0), ...);
      (totals.AddSome(ResultAt<sizeof...(Out) + kFold>(results), begin, end), ...);
      (in.Advance(kLanes), ...), (out.Advance(kLanes), ...), (totals.Advance(1), ...);
    }
  }
};

template <class Formula, bool kIsCheap, class... In, class... Out, class... Total>
constexpr SweepLoop MakeSweep(Inputs<In...> inputs, Outputs<Out...> outputs, Folds<Total...> folds) {
  return SweepBody<Formula, kIsCheap, decltype(inputs), decltype(outputs), decltype(folds),
                   std::index_sequence_for<In...>, std::index_sequence_for<Out...>,
                   std::index_sequence_for<Total...>>::Run;
}

}  // namespace detail

/// The loop that applies a formula to operands of these types, stores its first results and folds the rest.
template <class Formula, class In, class Out, class Totals, bool kIsCheap>
inline constexpr SweepLoop kSweep = detail::MakeSweep<Formula, kIsCheap>(In{}, Out{}, Totals{});

/// The routine of a row formula with these sweeps.
template <SweepLoop... kSweeps>
void RowFormula(runtime::RoutineCall& call) {
  static constexpr SweepLoop kLoops[] = {kSweeps...};
  routines::RunRowFormula(call, kLoops);
}

/// The routine of a formula that mixes floats, from those for its variant's own type and the two wider ones.
template <runtime::Routine kOwn, runtime::Routine kInFloat32, runtime::Routine kInFloat64>
void MixingFloats(runtime::RoutineCall& call) {
  const int32_t common = rowwise::CommonFloatType(call);
  (common == runtime::kFloat32 ? kInFloat32 : (common == runtime::kFloat64 ? kInFloat64 : kOwn))(call);
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
