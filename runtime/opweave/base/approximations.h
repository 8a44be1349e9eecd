// The float32 constants that the CPU's and CUDA's approximations share. Polynomials list their coefficients
// from the constant term up.
#pragma once

#include <array>

namespace opweave::approximations {

/// ln 2 in two parts; any exponent times the first is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = -2.12194440e-4F;

/// A minimax fit of (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
inline constexpr std::array kExpTailFit = {0.49999997F, 0.166665465F, 0.0416674353F, 0.00836625881F,
                                           0.00138706458F};

/// A tail of the normal distribution for x from 0 to `limit`, past which it is 0:
/// exp(weight x^2 - shift) / (x + numerator(x) / denominator(x)).
struct GaussianTailFit {
  float limit;
  float weight;  ///< A power of two.
  float shift;   ///< It has so few bits that its sum with any exponent times kLn2High is exact.
  std::array<float, 5> numerator;
  std::array<float, 5> denominator;
};

// Minimax fits, whose last bits are chosen for the least error in float32, and none at 0.
inline constexpr GaussianTailFit kErfcFit = {
    .limit = 10.3F,
    .weight = -1,
    .shift = 0.572364807F,
    .numerator = {27.9432926F, 18.131279F, 6.4289422F, 0.956187904F, 0.000143361292F},
    .denominator = {49.5281906F, 64.0366211F, 39.1073303F, 12.7385511F, 1.92118979F}};
inline constexpr GaussianTailFit kNormalTailFit = {
    .limit = 14.57F,
    .weight = -0.5F,
    .shift = 0.918937683F,
    .numerator = {95.5027695F, 43.5321846F, 10.9003878F, 1.14060962F, 0.000166802653F},
    .denominator = {119.69487F, 109.071808F, 46.9845047F, 10.7914371F, 1.14657748F}};

}  // namespace opweave::approximations
