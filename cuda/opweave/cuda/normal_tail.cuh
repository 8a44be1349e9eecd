// erfc and the normal distribution in float32, within 4 ULP. CUDA's normcdff is not, and float64 arithmetic
// is up to 64 times as slow on many GPUs.
#pragma once

#include <bit>
#include <cmath>
#include <numbers>

#include "opweave/base/approximations.h"
#include "opweave/cuda/launch.cuh"

namespace opweave::cuda {

/// 1 / x within 1 ULP, for a normal x whose reciprocal is normal too.
OPWEAVE_DEVICE float RoughReciprocal(float x) {
#ifdef __CUDA_ARCH__
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(x));
  return reciprocal;
#else
  return 1 / x;
#endif
}

/// The coefficients go from the constant term up.
template <size_t kCount>
OPWEAVE_DEVICE float Polynomial(float x, const std::array<float, kCount>& coefficients) {
  float total = coefficients[kCount - 1];
#pragma unroll
  for (int index = kCount - 2; index >= 0; --index) total = std::fma(total, x, coefficients[index]);
  return total;
}

/// factor * erfc(size * sqrt(weight)), by the steps of the CPU's GaussianTail, which explains them.
OPWEAVE_DEVICE float GaussianTail(float size, float weight, float root_of_weight, float factor) {
  constexpr auto kTailFit = approximations::kScaledErfcFit;
  constexpr auto kExpFit = approximations::kExpTailFit;
  constexpr float kRounder = 0x1.8p23F;
  const float limit = approximations::kErfcLimit / root_of_weight;
  const float bounded = size > limit ? limit : size;
  const float divisor = std::fma(bounded, root_of_weight / 2, 1.F);
  const float t = RoughReciprocal(divisor);
  const float divisor_excess = std::fma(bounded, -root_of_weight / 2, divisor - 1);
  const float t_lost = t * std::fma(divisor_excess, t, std::fma(-divisor, t, 1.F));
  const float fit = Polynomial((t - 0.5F) + t_lost, kTailFit);
  const float tail = std::fma(fit, t, fit * t_lost);

  const float weighted = bounded * -weight;
  const float exponent = weighted * bounded;
  const float rounded = std::fma(exponent, std::numbers::log2e_v<float>, kRounder);
  const float n = rounded - kRounder;
  const float r = std::fma(n, -approximations::kLn2Low, std::fma(n, -approximations::kLn2High, exponent)) +
                  std::fma(weighted, bounded, -exponent);
  const float fraction = std::fma(Polynomial(r, kExpFit), r * r, r);
  // 2^(n + 64) is a normal number, so only the last product rounds.
  const auto power = std::bit_cast<float>((std::bit_cast<uint32_t>(rounded) + 127 + 64) << 23);
  return std::fma(tail, fraction, tail) * power * (factor * 0x1p-64F);
}

OPWEAVE_DEVICE float ErfcOf(float x) {
  const float tail = GaussianTail(std::fabs(x), 1, 1, 1);
  return x < 0 ? 2 - tail : tail;
}

OPWEAVE_DEVICE float NormalCdfOf(float x) {
  const float tail = GaussianTail(std::fabs(x), 0.5F, std::numbers::sqrt2_v<float> / 2, 0.5F);
  return x > 0 ? 1 - tail : tail;
}

// CUDA holds these two to 5 ULP.
OPWEAVE_DEVICE double ErfcOf(double x) { return std::erfc(x); }
OPWEAVE_DEVICE double NormalCdfOf(double x) { return normcdf(x); }

}  // namespace opweave::cuda
