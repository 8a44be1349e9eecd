// erfc and the normal distribution in float32, within 4 ULP. CUDA's normcdff is not, and float64 arithmetic
// is up to 64 times as slow on many GPUs.
#pragma once

#include <bit>
#include <cmath>
#include <numbers>

#include "opweave/base/approximations.h"
#include "opweave/cuda/launch.cuh"

namespace opweave::cuda {

/// The coefficients go from the constant term up.
template <size_t kCount>
OPWEAVE_DEVICE float Polynomial(float x, const std::array<float, kCount>& coefficients) {
  float total = coefficients[kCount - 1];
#pragma unroll
  for (int index = kCount - 2; index >= 0; --index) total = std::fma(total, x, coefficients[index]);
  return total;
}

/// By the steps of the CPU's GaussianTail, which explains them.
OPWEAVE_DEVICE float GaussianTail(float size, const approximations::GaussianTailFit& fit) {
  constexpr auto kExpFit = approximations::kExpTailFit;
  constexpr float kRounder = 0x1.8p23F;
  const float x = size > fit.limit ? fit.limit : size;
  const float weighted = x * fit.weight;
  const float rounded = std::fma(std::fma(weighted, x, -fit.shift), std::numbers::log2e_v<float>, kRounder);
  const float n = rounded - kRounder;
  const float r = std::fma(n, -approximations::kLn2Low,
                           std::fma(weighted, x, std::fma(n, -approximations::kLn2High, -fit.shift)));
  const float fraction = std::fma(Polynomial(r, kExpFit), r * r, r);
  const float denominator = Polynomial(x, fit.denominator);
  const float tail =
      std::fma(denominator, fraction, denominator) / std::fma(denominator, x, Polynomial(x, fit.numerator));
  // 2^(n + 64) is a normal number, so only the last product rounds.
  const auto power = std::bit_cast<float>((std::bit_cast<uint32_t>(rounded) + 127 + 64) << 23);
  return tail * power * 0x1p-64F;
}

OPWEAVE_DEVICE float ErfcOf(float x) {
  constexpr auto kFit = approximations::kErfcFit;
  const float tail = GaussianTail(std::fabs(x), kFit);
  return x < 0 ? 2 - tail : tail;
}

OPWEAVE_DEVICE float NormalCdfOf(float x) {
  constexpr auto kFit = approximations::kNormalTailFit;
  const float tail = GaussianTail(std::fabs(x), kFit);
  return x > 0 ? 1 - tail : tail;
}

// CUDA holds these two to 5 ULP.
OPWEAVE_DEVICE double ErfcOf(double x) { return std::erfc(x); }
OPWEAVE_DEVICE double NormalCdfOf(double x) { return normcdf(x); }

}  // namespace opweave::cuda
