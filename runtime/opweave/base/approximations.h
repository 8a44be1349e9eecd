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

/// Past this, erfc is 0.
inline constexpr float kErfcLimit = 10.3F;

/// A minimax fit of erfc(z) exp(z^2) / t in t - 1/2, with t = 1 / (1 + z / 2) and z up to kErfcLimit.
inline constexpr std::array kScaledErfcFit = {0.510791361F,   0.68716085F,   0.558942676F,  0.145746961F,
                                              -0.172012538F,  -0.103012599F, 0.0972668752F, 0.0468132831F,
                                              -0.0673322976F, 0.0110448012F};

}  // namespace opweave::approximations
