// The ways in which a sweep walks an operand along a row.
#if defined(OPWEAVE_SIMD_SWEEP_CURSORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_SWEEP_CURSORS_INL_H
#undef OPWEAVE_SIMD_SWEEP_CURSORS_INL_H
#else
#define OPWEAVE_SIMD_SWEEP_CURSORS_INL_H
#endif

#include "opweave/rowwise/sweep_call.h"
#include "opweave/simd/loop-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// Names a float result whose place each call chooses: one of type T, an unrounded temporary, or none.
template <class T>
struct Redirected;

template <class T>
struct Lanes<Redirected<T>> : Lanes<T> {};

namespace detail {

/// An operand whose elements are consecutive. `at` counts them from the start of the row.
template <class T, class G>
class RunCursor {
 public:
  HWY_INLINE RunCursor(const rowwise::SweepOperand& operand, int64_t row,
                       Parking<T, G>* /*parking*/ = nullptr)
      : start_(operand.data + row * operand.row_stride), ahead_(operand.ahead), stream_(operand.stream) {}

  HWY_INLINE void Prefetch(int64_t at, size_t vectors) const {
    if (ahead_ != 0) PrefetchAhead(start_ + at * kWidth, ahead_, vectors * G::kLanes * kWidth);
  }

  HWY_INLINE auto Load(int64_t at, size_t part) const {
    return Lanes<T>::template Load<G::kLanes, typename G::Widest>(start_ + (at + part * G::kLanes) * kWidth);
  }

  template <class V>
  HWY_INLINE void Store(V value, int64_t at, size_t part) const {
    Lanes<T>::Store(value, start_ + (at + part * G::kLanes) * kWidth, stream_);
  }

 protected:
  static constexpr int64_t kWidth = sizeof(typename Lanes<T>::Stored);

  std::byte* start_;

 private:
  int64_t ahead_;
  bool stream_;
};

/// The compiler moves what only this result needs behind the test, so one that is not wanted is not computed.
template <class T, class G>
class RunCursor<Redirected<T>, G> {
 public:
  HWY_INLINE RunCursor(const rowwise::SweepOperand& operand, int64_t row)
      : rounded_(operand, row), unrounded_(operand, row), width_(operand.width) {}

  HWY_INLINE void Prefetch(int64_t at, size_t vectors) const { rounded_.Prefetch(at, vectors); }

  template <class V>
  HWY_INLINE void Store(V value, int64_t at, size_t part) const {
    if (width_ == 0) return;
    if (runtime::kIsHalf<T> && width_ == sizeof(float)) return unrounded_.Store(value, at, part);
    rounded_.Store(value, at, part);
  }

 private:
  RunCursor<T, G> rounded_;
  RunCursor<typename Lanes<T>::Computed, G> unrounded_;
  uint8_t width_;
};

template <class T, class G>
HWY_INLINE void RepeatElement(const std::byte* element, typename Lanes<T>::Stored* to, size_t vectors) {
  using Part = Vec<typename Lanes<T>::Stored, G::kLanes>;
  typename Lanes<T>::Stored value;
  std::memcpy(&value, element, sizeof(value));
#pragma GCC unroll 4
  for (size_t part = 0; part < vectors; ++part)
    hn::StoreU(Part(value).raw, typename Part::D(), to + part * G::kLanes);
}

/// An input that has one element for the whole row, in a register.
template <class T, class G>
class HeldCursor {
 public:
  HWY_INLINE HeldCursor(const rowwise::SweepOperand& operand, int64_t row, Parking<T, G>* /*parking*/)
      : value_(Repeated(operand.data + row * operand.row_stride)) {}

  HWY_INLINE void Prefetch(int64_t /*at*/, size_t /*vectors*/) const {}
  HWY_INLINE auto Load(int64_t /*at*/, size_t /*part*/) const { return value_; }

 private:
  using Value = decltype(Lanes<T>::template Load<G::kLanes, typename G::Widest>(nullptr));

  static HWY_INLINE Value Repeated(const std::byte* element) {
    typename Lanes<T>::Stored copies[G::kLanes];
    RepeatElement<T, G>(element, copies, 1);
    return Lanes<T>::template Load<G::kLanes, typename G::Widest>(reinterpret_cast<const std::byte*>(copies));
  }

  Value value_;
};

/// An input that may be consecutive or held. A held one is read from its Parking, and does not advance.
template <class T, class G>
class AnyCursor : RunCursor<T, G> {
 public:
  HWY_INLINE AnyCursor(const rowwise::SweepOperand& operand, int64_t row, Parking<T, G>* parking)
      : RunCursor<T, G>(operand, row), advances_(operand.held ? 0 : -1) {
    if (!operand.held) return;
    RepeatElement<T, G>(this->start_, parking->elements, G::kUnroll);
    this->start_ = reinterpret_cast<std::byte*>(parking->elements);
  }

  using RunCursor<T, G>::Prefetch;
  HWY_INLINE auto Load(int64_t at, size_t part) const { return RunCursor<T, G>::Load(at & advances_, part); }

 private:
  int64_t advances_;  ///< A mask.
};

}  // namespace detail

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
