// The primitives of a formula for one element at a time, written with the standard library alone. Generated
// tests compile each formula over these, and so share no arithmetic with the kernels.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "opweave/base/number_text.h"
#include "support/reference_trial.h"

#define OPWEAVE_FORMULA

namespace opweave::reference {

using runtime::AttributeValue;
using runtime::Bfloat16;
using runtime::Float16;
using Wide = __int128;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <class T>
struct Value {
  template <class S>
  explicit Value(const S& scalar) : value(static_cast<T>(scalar)) {}

  T value;
  std::optional<uint16_t> half_bits;  ///< Of a 16-bit float that has only been moved.
};

template <class V>
concept IsValue = requires(V v) {
  v.half_bits;
};

/// Whichever of two operand types is a Value.
template <class A, class B>
using Common = std::conditional_t<IsValue<A>, A, B>;

/// A bool that `~` negates.
struct Truth {
  Truth(bool truth) : value(truth) {}

  friend Truth operator&(Truth a, Truth b) { return a.value && b.value; }
  friend Truth operator|(Truth a, Truth b) { return a.value || b.value; }
  friend Truth operator^(Truth a, Truth b) { return a.value != b.value; }
  friend Truth operator~(Truth a) { return !a.value; }
  friend Truth operator!=(Truth a, Truth b) { return a.value != b.value; }
  friend Truth operator==(Truth a, Truth b) { return a.value == b.value; }

  bool value;
};

/// An integer is widened so that nothing overflows before the result is wrapped.
template <class T>
auto Exact(const Value<T>& x) {
  if constexpr (std::integral<T>) {
    return Wide{x.value};
  } else {
    return x.value;
  }
}

template <class N>
N Quotient(N a, N b) {
  if constexpr (std::floating_point<N>) return a / b;
  return b == 0 ? 0 : a / b;
}

template <class N>
N Product(N a, N b) {
  if constexpr (std::floating_point<N>) {
    return a * b;
  } else {
    return static_cast<unsigned __int128>(a) * static_cast<unsigned __int128>(b);
  }
}

inline Wide ShiftedLeft(Wide x, Wide count) {
  return count < 0 || count > 63 ? 0 : Product(x, Wide{1} << count);
}
inline Wide ShiftedRight(Wide x, Wide count) { return x >> (count < 0 || count > 64 ? 64 : count); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are an operator and a type.
#define OPWEAVE_REFERENCE_OPERATOR(op, Result, expression)                             \
  template <class A, class B>                                                          \
  requires(IsValue<A> || IsValue<B>) auto operator op(const A& left, const B& right) { \
    using V = Common<A, B>;                                                            \
    const auto a = Exact(V(left));                                                     \
    const auto b = Exact(V(right));                                                    \
    return Result(expression);                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
OPWEAVE_REFERENCE_OPERATOR(+, V, a + b)
OPWEAVE_REFERENCE_OPERATOR(-, V, a - b)
OPWEAVE_REFERENCE_OPERATOR(*, V, Product(a, b))
OPWEAVE_REFERENCE_OPERATOR(/, V, Quotient(a, b))
OPWEAVE_REFERENCE_OPERATOR(&, V, a & b)
OPWEAVE_REFERENCE_OPERATOR(|, V, a | b)
OPWEAVE_REFERENCE_OPERATOR(^, V, a ^ b)
OPWEAVE_REFERENCE_OPERATOR(<<, V, ShiftedLeft(a, b))
OPWEAVE_REFERENCE_OPERATOR(>>, V, ShiftedRight(a, b))
OPWEAVE_REFERENCE_OPERATOR(==, Truth, a == b)
OPWEAVE_REFERENCE_OPERATOR(!=, Truth, a != b)
OPWEAVE_REFERENCE_OPERATOR(<, Truth, a < b)
OPWEAVE_REFERENCE_OPERATOR(<=, Truth, a <= b)
OPWEAVE_REFERENCE_OPERATOR(>, Truth, a > b)
OPWEAVE_REFERENCE_OPERATOR(>=, Truth, a >= b)

template <IsValue V> V operator-(V x) { return V(-Exact(x)); }
template <IsValue V> V operator~(V x) { return V(~Exact(x)); }
template <class V> V Where(Truth condition, V yes, V no) { return condition.value ? yes : no; }
template <class V> Truth Isnan(V x) { return x != x; }
template <class V> Truth Isinf(V x) { return std::isinf(x.value); }
template <class V> V Min(V a, V b) { return V(Where(Isnan(a) | (a < b), a, b).value); }
template <class V> V Max(V a, V b) { return V(Where(Isnan(a) | (a > b), a, b).value); }
template <class V> V Abs(V x) { return std::signbit(x.value) ? -x : V(x.value); }
template <class V> V CopySign(V a, V b) { return V(std::copysign(a.value, b.value)); }
template <class V> V Sqrt(V x) { return V(std::sqrt(x.value)); }
template <class V> V Floor(V x) { return V(std::floor(x.value)); }
template <class V> V Ceil(V x) { return V(std::ceil(x.value)); }
template <class V> V Round(V x) { return V(std::nearbyint(x.value)); }
// clang-format on

template <class T>
Value<T> FloorDivide(Value<T> a, Value<T> b) {
  const Wide quotient = Quotient(Exact(a), Exact(b));
  const bool above = b.value != 0 && (Exact(a) - quotient * Exact(b)) * (b.value > 0 ? 1 : -1) < 0;
  return Value<T>(quotient - (above ? 1 : 0));
}

template <class T>
Value<T> Remainder(Value<T> a, Value<T> b) {
  if constexpr (std::integral<T>) {
    return b.value == 0 ? b : a - FloorDivide(a, b) * b;
  } else {
    const T rest = std::fmod(a.value, b.value);
    return Value<T>(rest != 0 && std::signbit(rest) != std::signbit(b.value) ? rest + b.value
                                                                             : std::copysign(rest, b.value));
  }
}

template <class T>
Value<T> Fmod(Value<T> a, Value<T> b) {
  if constexpr (std::integral<T>) {
    return b.value == 0 ? b : a - a / b * b;
  } else {
    return Value<T>(std::fmod(a.value, b.value));
  }
}

template <std::integral T>
Value<T> Pow(Value<T> x, Value<T> y) {
  if (Exact(y) < 0) return Exact(x) == 1 || Exact(x) == -1 ? Pow(x, y & 1) : Value<T>(0);
  return y.value == 0 ? Value<T>(1) : Pow(x * x, y / 2) * (y.value % 2 != 0 ? x : Value<T>(1));
}

/// The 16-bit float nearest to a number, found by comparing distances.
template <class Half>
Value<float> NearestHalf(long double exact) {
  Half best = Half::From(static_cast<float>(exact));
  const auto distance = [exact](Half half) {
    // Infinity lies where the next exponent would start.
    const long double beyond = std::copysign(std::is_same_v<Half, Float16> ? 0x1p16L : 0x1p128L, exact);
    return std::abs((std::isinf(half.ToFloat()) ? beyond : half.ToFloat()) - exact);
  };
  for (const Half other :
       {Half{static_cast<uint16_t>(best.bits - 1)}, Half{static_cast<uint16_t>(best.bits + 1)}}) {
    if (distance(other) < distance(best)) best = other;
  }
  Value<float> wide(exact);
  wide.half_bits = best.bits;
  return wide;
}

template <class To, class V>
auto Cast(const V& x) {
  using From = decltype(x.value);
  if constexpr (std::is_same_v<From, std::string>) {
    if constexpr (std::is_same_v<To, std::string>) {
      return x;
    } else {
      return Cast<To>(Value<double>(std::stod(x.value)));
    }
  } else if constexpr (std::is_same_v<To, std::string>) {
    return Value<std::string>(scalar::TextOf(x.value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return Truth(x.value != 0);
  } else if constexpr (runtime::kIsHalf<To>) {
    return NearestHalf<To>(x.value);
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    using Limits = std::numeric_limits<To>;
    return Value<To>(std::isnan(x.value) ? 0
                                         : std::clamp<long double>(x.value, Limits::min(), Limits::max()));
  } else {
    return Value<To>(x.value);
  }
}

/// The true value, rounded and then moved as far as the running test allows a kernel to be off.
/// Three steps from the rounded value stay within 4 ULP of the true one.
template <class T>
Value<T> Approximation(long double exact, int most_steps = 3) {
  auto value = static_cast<T>(exact);
  const int error = testing::NextError() * most_steps / 3;
  for (int step = 0; step < std::abs(error) && value != 0 && std::isfinite(value); ++step) {
    value = std::nextafter(value, static_cast<T>(error * kInfinity));
  }
  return Value<T>(value);
}

template <class T>
Value<T> TailApproximation(long double exact) {
  return Approximation<T>(exact, std::is_same_v<T, double> ? testing::float64_tail_steps : 3);
}

/// glibc's powl takes -2^63 for a positive exponent, so that one is moved to an even number nearby.
template <std::floating_point T>
auto Pow(Value<T> x, Value<T> y) {
  return Approximation<T>(powl(x.value, y.value == -0x1p63 ? -0x1p63L - 2 : y.value));
}

// clang-format off
template <class T> auto Exp(Value<T> x) { return Approximation<T>(expl(x.value)); }
template <class T> auto ExpOfScores(Value<T> x) { return Exp(x); }
template <class T> auto ExpOfNegative(Value<T> x) { return Exp(x); }
template <class T> auto Exp2(Value<T> x) { return Approximation<T>(exp2l(x.value)); }
template <class T> auto Log2(Value<T> x) { return Approximation<T>(log2l(x.value)); }
template <class T> auto Expm1(Value<T> x) { return Approximation<T>(expm1l(x.value)); }
template <class T> auto Log(Value<T> x) { return Approximation<T>(logl(x.value)); }
template <class T> auto Log1p(Value<T> x) { return Approximation<T>(log1pl(x.value)); }
template <class T> auto Tanh(Value<T> x) { return Approximation<T>(tanhl(x.value)); }
template <class T> auto Sigmoid(Value<T> x) { return Approximation<T>(1 / (1 + expl(-x.value))); }
template <class T> auto Erf(Value<T> x) { return Approximation<T>(erfl(x.value)); }
template <class T> auto Erfc(Value<T> x) { return TailApproximation<T>(erfcl(x.value)); }
template <class T> auto Sin(Value<T> x) { return Approximation<T>(sinl(x.value)); }
template <class T> auto Cos(Value<T> x) { return Approximation<T>(cosl(x.value)); }
template <class T> auto Asin(Value<T> x) { return Approximation<T>(asinl(x.value)); }
template <class T> auto Acos(Value<T> x) { return Approximation<T>(acosl(x.value)); }
template <class T> auto Atan(Value<T> x) { return Approximation<T>(atanl(x.value)); }
template <class T> auto Normcdf(Value<T> x) { return TailApproximation<T>(erfcl(-x.value / sqrtl(2)) / 2); }

template <class... V> auto Several(V... values) { return std::tuple(values...); }
template <class... T> struct Inputs {};
template <class... T> struct Outputs {};
// clang-format on

template <class T>
auto Load(const void* element) {
  if constexpr (std::is_same_v<T, bool>) {
    return Truth(*static_cast<const uint8_t*>(element) != 0);
  } else if constexpr (runtime::kIsHalf<T>) {
    Value<float> widened(static_cast<const T*>(element)->ToFloat());
    widened.half_bits = static_cast<const T*>(element)->bits;
    return widened;
  } else {
    return Value<T>(*static_cast<const T*>(element));
  }
}

template <class T, class V>
void Store(const V& result, void* element) {
  if constexpr (runtime::kIsHalf<T>) {
    *static_cast<T*>(element) = result.half_bits ? T{*result.half_bits} : T::From(result.value);
  } else {
    *static_cast<T*>(element) = result.value;
  }
}

template <class Formula, class In, class Out>
struct Evaluator;

template <class Formula, class... In, class... Out>
struct Evaluator<Formula, Inputs<In...>, Outputs<Out...>> {
  static void Run(const AttributeValue* attributes, void* const* elements) {
    Formula formula{};
    if constexpr (requires { Formula::From(attributes); }) formula = Formula::From(attributes);
    const auto next = [&elements] { return *elements++; };
    const std::tuple arguments{Load<In>(next())...};
    std::apply([&](const auto&... results) { (Store<Out>(results, next()), ...); },
               std::tuple(std::apply(formula, arguments)));
  }
};

template <class Formula, class In, class Out>
inline constexpr testing::EvaluateElement kEvaluate = Evaluator<Formula, In, Out>::Run;

template <testing::EvaluateElement... kEach>
inline constexpr testing::EvaluateElement kSweeps[] = {kEach...};

}  // namespace opweave::reference
