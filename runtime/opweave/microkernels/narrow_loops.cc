#include "opweave/microkernels/narrow_loops.h"

#include <cmath>

#include "opweave/base/convert.h"
#include "opweave/base/narrow_types.h"

namespace opweave::narrow {
namespace {

using namespace runtime;

template <class From, class To, class Function>
void MapElements(const LoopCall& call, size_t output, const Function& function) {
  const int64_t step = (call.held & 1U) != 0 ? 0 : 1;
  for (int64_t row = 0; row < call.rows; ++row) {
    const auto* from = reinterpret_cast<const From*>(call.data[0] + (row > 0 ? row * call.row_stride[0] : 0));
    auto* to = reinterpret_cast<To*>(call.data[output] + (row > 0 ? row * call.row_stride[output] : 0));
    for (int64_t column = 0; column < call.columns; ++column) to[column] = function(from[column * step]);
  }
}

}  // namespace

void CastElements(const LoopCall& call, int32_t from, int32_t to, size_t output, size_t first_attribute) {
  const NarrowRounding rounding{call.attributes[first_attribute].integer != 0,
                                static_cast<ExponentRounding>(call.attributes[first_attribute + 1].integer)};
  // Integers wrap.
  const bool is_whole = InfoOf(from).kind != ElementKind::kFloat;
  const auto encode = [&]<class T>(T x) -> uint8_t {
    if (InfoOf(to).kind == ElementKind::kFloat)
      return EncodeNarrowFloat(to, scalar::RoundedToOdd(scalar::Widened(x)), rounding);
    const auto whole = scalar::Convert<int64_t>(x);
    const auto code = static_cast<uint8_t>(whole & ((1 << InfoOf(to).bits) - 1));
    // ONNX leaves a float that is out of range open, and its tests expect the 0 that ml_dtypes gives.
    return is_whole || ValuesOfBytes(to)[code] == static_cast<float>(whole) ? code : 0;
  };
  if (IsNarrowType(from) && IsNarrowType(to)) {
    const auto& values = ValuesOfBytes(from);
    return MapElements<uint8_t, uint8_t>(call, output, [&](uint8_t x) { return encode(values[x]); });
  }
  VisitElementType(IsNarrowType(from) ? to : from, [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::is_same_v<T, std::string>) {
      if (IsNarrowType(to))
        return MapElements<StoredAs<T>, uint8_t>(call, output, [&](StoredAs<T> x) {
          if constexpr (std::is_same_v<T, bool>) return encode(x != 0 ? 1 : 0);
          return encode(x);
        });
      const auto& values = ValuesOfBytes(from);
      MapElements<uint8_t, T>(call, output, [&](uint8_t x) {
        return is_whole ? scalar::Convert<T>(static_cast<int32_t>(values[x])) : scalar::Convert<T>(values[x]);
      });
    }
  });
}

void FindNans(const LoopCall& call, int32_t type) {
  MapElements<uint8_t, bool>(call, 1,
                             [&values = ValuesOfBytes(type)](uint8_t x) { return std::isnan(values[x]); });
}

void FindInfinities(const LoopCall& call, int32_t type) {
  MapElements<uint8_t, bool>(call, 1, [&call, &values = ValuesOfBytes(type)](uint8_t x) {
    return std::isinf(values[x]) && call.attributes[values[x] > 0 ? 0 : 1].integer != 0;
  });
}

}  // namespace opweave::narrow
