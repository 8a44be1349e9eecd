// An Activation as a function of vectors.
#if defined(OPWEAVE_MICROKERNELS_ACTIVATION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPWEAVE_MICROKERNELS_ACTIVATION_INL_H
#undef OPWEAVE_MICROKERNELS_ACTIVATION_INL_H
#else
#define OPWEAVE_MICROKERNELS_ACTIVATION_INL_H
#endif

#include "opweave/microkernels/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opweave::simd::HWY_NAMESPACE {

/// Returns visit(f), where f applies the activation to a V.
template <class V, class Visit>
HWY_INLINE auto VisitActivation(const microkernels::Activation& activation, const Visit& visit) {
  using enum microkernels::Activation::Kind;
  const V alpha(activation.alpha);
  const V beta(activation.beta);
  const auto ramp = [=](V x) HWY_ATTR { return detail::AtMost(detail::AtLeast(alpha * x + beta, 0), 1); };
  switch (activation.kind) {
    case kClamp:
      break;
    case kLeakyRelu:
      return visit([=](V x) HWY_ATTR { return Where(x < 0, alpha * x, x); });
    case kHardSigmoid:
      return visit(ramp);
    case kHardSwish:
      return visit([=](V x) HWY_ATTR { return x * ramp(x); });
    case kSigmoid:
      return visit([](V x) HWY_ATTR { return Sigmoid(x); });
    case kTanh:
      return visit([](V x) HWY_ATTR { return Tanh(x); });
    case kSilu:
      return visit([](V x) HWY_ATTR { return x * Sigmoid(x); });
    case kAffine:
      return visit([=](V x) HWY_ATTR { return alpha * x + beta; });
    case kThresholdedRelu:
      return visit([=](V x) HWY_ATTR { return Where(x > alpha, x, V(0)); });
    case kScaledTanh:
      return visit([=](V x) HWY_ATTR { return alpha * Tanh(beta * x); });
    case kElu:
      return visit([=](V x) HWY_ATTR { return Where(x < 0, alpha * Expm1(x), x); });
    case kSoftsign:
      return visit([](V x) HWY_ATTR { return x / (1 + Abs(x)); });
    case kSoftplus:
      return visit([](V x) HWY_ATTR { return detail::AtLeast(x, 0) + Log1p(Exp(-Abs(x))); });
  }
  return visit([=](V x) HWY_ATTR { return detail::AtMost(detail::AtLeast(x, alpha), beta); });
}

}  // namespace opweave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
