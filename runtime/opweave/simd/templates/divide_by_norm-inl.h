// Divides each row by a norm of it, in float64.
#if defined(OPWEAVE_SIMD_TEMPLATES_DIVIDE_BY_NORM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_SIMD_TEMPLATES_DIVIDE_BY_NORM_INL_H
#undef OPWEAVE_SIMD_TEMPLATES_DIVIDE_BY_NORM_INL_H
#else
#define OPWEAVE_SIMD_TEMPLATES_DIVIDE_BY_NORM_INL_H
#endif

#include <cmath>

#include "opweave/base/error.h"
#include "opweave/routines/arguments.h"
#include "opweave/simd/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

namespace detail {

/// In the order of the spec's choices.
enum class Norm { kMax, kL1, kL2 };

/// The greatest value passes over NaN.
template <class T>
HWY_INLINE double NormOf(Norm norm, const T* row, int64_t length) {
  using V = Vec<double, HWY_LANES(double)>;
  if (norm == Norm::kMax) {
    return FoldRow<FoldMaxIgnoringNan, double, V::kLanes>(length, [=](auto step) HWY_ATTR {
      const V x = Cast<double>(step.Load(row));
      return Where(Isnan(x), V(-kInfinity), x);
    });
  }
  const double sum = FoldRow<FoldSum, double, V::kLanes>(length, [=](auto step) HWY_ATTR {
    const V x = Cast<double>(step.Load(row));
    return norm == Norm::kL1 ? Abs(x) : x * x;
  });
  return norm == Norm::kL1 ? sum : std::sqrt(sum);
}

}  // namespace detail

template <class T>
void DivideByNorm(runtime::RoutineCall& call) {
  const auto norm = static_cast<detail::Norm>(call.Integers<1>()[0]);
  const runtime::TensorView& data = call.input(0);
  if (data.rank != 1 && data.rank != 2)
    Fail("the input must be a row or a matrix, but has shape ", runtime::ShapeText(data.shape()));
  const runtime::TensorView target = call.Output(0, runtime::kFloat32, data.shape());
  if (target.size() == 0) return;
  const int64_t length = data.shape().back();
  call.TeamFor(data).ForRanges(data.size() / length, [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t row = begin; row < end; ++row) {
      const T* x = data.as<T>() + row * length;
      float* y = target.as<float>() + row * length;
      const double size = detail::NormOf(norm, x, length);
      const double divisor = size == 0 ? 1 : size;
      ForEachStep<HWY_LANES(double)>(length, [=](auto step) HWY_ATTR {
        step.Store(Cast<float>(Cast<double>(step.Load(x)) / divisor), y);
      });
    }
  });
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
