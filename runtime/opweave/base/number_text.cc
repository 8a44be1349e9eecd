#include "opweave/base/number_text.h"

#include <charconv>
#include <cmath>

#include "opweave/base/error.h"

namespace opweave::scalar {
namespace {

template <class T>
std::string ShortestText(T x) {
  if (std::isnan(x)) return "NaN";
  if (std::isinf(x)) return x < 0 ? "-INF" : "INF";
  char text[32];
  return {text, std::to_chars(text, text + sizeof(text), x).ptr};
}

template <class T>
bool ParsesAs(std::string_view text, T& number) {
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc() && end == text.data() + text.size();
}

}  // namespace

std::string RealText(float x) { return ShortestText(x); }
std::string RealText(double x) { return ShortestText(x); }

long double ParseNumber(std::string_view text) {
  std::string_view digits = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  digits.remove_prefix(std::min(digits.find_first_not_of(" \t\r\n"), digits.size()));
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  // A double is rounded once if it is read as one. The wider type is for long integers and huge exponents.
  if (double real = 0; ParsesAs(digits, real) && (std::abs(real) < 0x1p53 || !(std::abs(real) <= 0x1p64)))
    return real;
  if (long double wide = 0; ParsesAs(digits, wide)) return wide;
  Fail("the text '", text.substr(0, 80), "' is not a number");
}

}  // namespace opweave::scalar
