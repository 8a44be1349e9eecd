// Numbers as the strings of ONNX's Cast, whatever the locale.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "opweave/base/convert.h"

namespace opweave::scalar {

/// The shortest text that reads back as the same number, or "NaN", "INF" or "-INF".
std::string RealText(float x);
std::string RealText(double x);

template <class T>
std::string TextOf(T x) {
  if constexpr (std::floating_point<T>) {
    return RealText(x);
  } else {
    return std::to_string(x);
  }
}

/// Throws unless the text is a number, with or without spaces around it. The result holds any 64-bit integer.
long double ParseNumber(std::string_view text);

template <class To>
Computed<To> FromText(std::string_view text) {
  const long double number = ParseNumber(text);
  if constexpr (std::integral<To>) {
    return Cast<To>(number);
  } else {
    return Cast<To>(static_cast<double>(number));
  }
}

}  // namespace opweave::scalar
