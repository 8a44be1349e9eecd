// The true values of the approximations, from the C library in a wider type.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace opweave::testing {

template <class Exact>
struct Function {
  const char* name;
  Exact (*exact)(Exact);
};

/// Even a long double rounds the argument too much for the tail, so the first-order term goes back in.
inline long double NormalCdf(long double x) {
  const long double root = std::sqrt(0.5L);
  const long double z = -x * root;
  if (!(x > -40 && x < -1)) return std::erfc(z) / 2;
  const long double lost = std::fma(-x, root, -z) - x * std::fma(-root, root, 0.5L) / (2 * root);
  return std::erfc(z) / 2 - lost * std::exp(-z * z) * std::numbers::inv_sqrtpi_v<long double>;
}

/// In the order of the outputs of the Approximations spec.
template <class Exact>
constexpr std::array<Function<Exact>, 15> kFunctions = {{
    {"exp", [](Exact x) { return std::exp(x); }},
    {"expm1", [](Exact x) { return std::expm1(x); }},
    {"log", [](Exact x) { return std::log(x); }},
    {"log1p", [](Exact x) { return std::log1p(x); }},
    {"tanh", [](Exact x) { return std::tanh(x); }},
    {"sigmoid", [](Exact x) { return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x)); }},
    {"erf", [](Exact x) { return std::erf(x); }},
    {"erfc", [](Exact x) { return std::erfc(x); }},
    {"sin", [](Exact x) { return std::sin(x); }},
    {"cos", [](Exact x) { return std::cos(x); }},
    {"pow", [](Exact x) { return std::pow(x, Exact{1.5}); }},
    {"asin", [](Exact x) { return std::asin(x); }},
    {"acos", [](Exact x) { return std::acos(x); }},
    {"atan", [](Exact x) { return std::atan(x); }},
    {"normcdf", [](Exact x) { return static_cast<Exact>(NormalCdf(x)); }},
}};

/// Infinite if a zero, an infinity or a NaN is wrong.
template <class T, class Exact>
constexpr double ErrorInUlp(T actual, Exact exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(actual))
    return std::isnan(rounded) == std::isnan(actual) ? 0 : INFINITY;
  if (std::signbit(rounded) != std::signbit(actual)) return INFINITY;
  if (std::isinf(rounded) || exact == 0) return actual == rounded ? 0 : INFINITY;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent));
}

}  // namespace opweave::testing
