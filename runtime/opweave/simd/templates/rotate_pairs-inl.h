// Turns pairs of a head's elements by the angles of their position.
#if defined(OPWEAVE_SIMD_TEMPLATES_ROTATE_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_ROTATE_PAIRS_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_ROTATE_PAIRS_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_ROTATE_PAIRS_INL_H
#endif

#include <algorithm>

#include "opweave/memory/scratch.h"
#include "opweave/routines/rotation.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

/// Element i is paired with element i + pairs.
template <class T>
HWY_INLINE void RotateHalves(const T* x, const T* cos, const T* sin, int64_t pairs, T* y) {
  ForEachStep<HWY_LANES(scalar::Computed<T>)>(pairs, [=](auto step) HWY_ATTR {
    const auto real = step.Load(x);
    const auto imaginary = step.Load(x + pairs);
    step.Store(step.Load(cos) * real - step.Load(sin) * imaginary, y);
    step.Store(step.Load(sin) * real + step.Load(cos) * imaginary, y + pairs);
  });
}

/// Neighbours are paired. `sorted` has room for twice the pairs' elements.
template <class T>
HWY_INLINE void RotateNeighbours(const T* x, const T* cos, const T* sin, int64_t pairs, T* y, T* sorted) {
  T* const turned = sorted + 2 * pairs;
  for (int64_t pair = 0; pair < pairs; ++pair) {
    sorted[pair] = x[2 * pair];
    sorted[pairs + pair] = x[2 * pair + 1];
  }
  RotateHalves(sorted, cos, sin, pairs, turned);
  for (int64_t pair = 0; pair < pairs; ++pair) {
    y[2 * pair] = turned[pair];
    y[2 * pair + 1] = turned[pairs + pair];
  }
}

}  // namespace detail

template <class T>
void RotatePairs(runtime::RoutineCall& call) {
  const routines::Rotation rotation(call);
  if (call.input(0).size() == 0) return;
  const runtime::Dims shape = rotation.x.shape();
  // Rows are walked in the order of memory, whichever of the heads and the positions come first.
  const bool heads_first = call.input(0).rank == 4;
  const int64_t inner_length = shape[heads_first ? 2 : 1];
  const int64_t outer_length = shape[heads_first ? 1 : 2];
  call.TeamFor(call.input(0))
      .ForRanges(shape[0] * shape[1] * shape[2], [&](int64_t begin, int64_t end) HWY_ATTR {
        const int64_t pairs = rotation.pairs;
        const runtime::Scratch<T> sorted(4 * pairs);
        for (int64_t row = begin; row < end;) {
          const int64_t outer = row / inner_length;
          const int64_t batch = outer / outer_length;
          for (int64_t inner = row % inner_length; inner < inner_length && row < end; ++inner, ++row) {
            const int64_t angles =
                rotation.AnglesOf(batch, heads_first ? inner : outer - batch * outer_length);
            const T* x = call.input(0).as<T>() + row * shape[3];
            const T* cos = call.input(1).as<T>() + angles;
            const T* sin = call.input(2).as<T>() + angles;
            T* y = rotation.y.view().as<T>() + row * shape[3];
            rotation.interleaved ? detail::RotateNeighbours(x, cos, sin, pairs, y, sorted.data())
                                 : detail::RotateHalves(x, cos, sin, pairs, y);
            std::copy(x + 2 * pairs, x + shape[3], y + 2 * pairs);
          }
        }
      });
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
