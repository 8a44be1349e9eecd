// The running totals of a sweep's folds.
#if defined(OPWEAVE_SIMD_SWEEP_TOTALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_SWEEP_TOTALS_INL_H
#undef OPWEAVE_SIMD_SWEEP_TOTALS_INL_H
#else
#define OPWEAVE_SIMD_SWEEP_TOTALS_INL_H
#endif

#include "opweave/rowwise/program.h"
#include "opweave/rowwise/sweep_call.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// The fold behind argmax and argmin: the maximum of rowwise::KeyOfVote over the elements.
struct FoldPlace;

namespace detail {

/// FoldMax, where there is no NaN.
struct FoldMaxOfNumbers {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
    return hn::Max(b.raw, a.raw);
  }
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

  /// Gives the next total its turn, so that a loop which is not unrolled adds in the order of one that is.
  HWY_INLINE void Rotate() {
    const V oldest = first_;
    first_ = second_;
    second_ = third_;
    third_ = fourth_;
    fourth_ = oldest;
  }

  HWY_INLINE void Gather() { first_ = Fold()(Fold()(first_, second_), Fold()(third_, fourth_)); }

  HWY_INLINE T Total() const {
    if constexpr (std::floating_point<T> && std::is_same_v<Fold, FoldMax> && kExtremesGiveSecond) {
      if (HWY_LIKELY(hn::AllFalse(typename V::D(), hn::IsNaN(first_.raw))))
        return FoldLanes<FoldMaxOfNumbers>(first_);
    }
    return FoldLanes<Fold>(first_);
  }

  HWY_INLINE void Finish(const rowwise::SweepOperand& operand, int64_t row, int64_t /*first_place*/) const {
    const T total = Total();
    std::memcpy(operand.data + row * operand.row_stride, &total, sizeof(total));
  }

  /// With more ways than lanes, the four totals must have taken the vectors in turn, and not been gathered.
  template <size_t kWays>
  HWY_INLINE void FinishWays(const rowwise::SweepOperand& operand, int64_t row) const {
    std::byte* to = operand.data + row * operand.row_stride;
    const auto store = [&to]<size_t N>(Vec<T, N> totals)
                           HWY_ATTR { StoreVector(totals, std::exchange(to, to + N * sizeof(T)), false); };
    if constexpr (kWays <= G::kLanes) {
      store(FoldLanesTo<kWays, Fold>(first_));
    } else if constexpr (kWays == 2 * G::kLanes) {
      store(Fold()(first_, third_)), store(Fold()(second_, fourth_));
    } else {
      store(first_), store(second_), store(third_), store(fourth_);
    }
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

  HWY_INLINE void Finish(const rowwise::SweepOperand& operand, int64_t columns,
                         int64_t /*first_place*/) const {
    const int64_t last = std::max<int64_t>(columns - G::kLanes, 0);
    for (int64_t at = 0; at < columns; at += G::kLanes)
      StoreVector(V(hn::LoadU(typename V::D(), totals_ + at)), operand.data + std::min(at, last) * sizeof(T),
                  false);
  }

 private:
  alignas(HWY_MAX_BYTES) T totals_[rowwise::kMaxFoldedColumns];
};

/// Widens keys that count from the start of a block to keys that count from the start of the row. A block is
/// so short that its keys fit in 32 bits, with those of kAbstains far below the others.
template <size_t N>
HWY_INLINE void StoreKeysInRow(const int32_t* keys, int64_t first_place, std::byte* to) {
  using V = Vec<int64_t, N>;
  const V key = Cast<int64_t>(LoadVector<int32_t, N>(reinterpret_cast<const std::byte*>(keys)));
  const V moved = key + Where(key < 0, V(-first_place), V(first_place));
  StoreVector(Where(key < rowwise::kAbstains / 2, V(INT64_MIN), moved), to, false);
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
  HWY_INLINE void Rotate() { keys_.Rotate(); }
  HWY_INLINE void Gather() { keys_.Gather(); }

  HWY_INLINE void Finish(const rowwise::SweepOperand& operand, int64_t row, int64_t first_place) const {
    const int32_t key = keys_.Total();
    StoreKeysInRow<1>(&key, first_place, operand.data + row * operand.row_stride);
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
    constexpr int64_t kLanes = std::min<int64_t>(HWY_LANES(int64_t), G::kLanes);
    for (int64_t next = 0; next < columns; next += kLanes) {
      const int64_t at = std::min(next, std::max<int64_t>(columns - kLanes, 0));
      StoreKeysInRow<kLanes>(keys + at, first_place, operand.data + at * sizeof(int64_t));
    }
  }

 private:
  Keys keys_;
};

/// The type of a fold's terms.
template <class Fold, class Total>
using TermOf = std::conditional_t<std::is_same_v<Fold, FoldPlace>, int32_t, Total>;

}  // namespace detail

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
