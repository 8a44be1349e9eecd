#include "opweave/base/element_type.h"

#include <algorithm>
#include <string_view>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({
    "undefined",
    "float32",
    "uint8",
    "int8",
    "uint16",
    "int16",
    "int32",
    "int64",
    "string",
    "bool",
    "float16",
    "float64",
    "uint32",
    "uint64",
    "complex64",
    "complex128",
    "bfloat16",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "uint4",
    "int4",
    "float4_e2m1fn",
    "float8_e8m0fnu",
    "uint2",
    "int2",
    "float6_e2m3fn",
    "float6_e3m2fn",
});

}  // namespace

std::string ElementTypeName(int32_t type) {
  return static_cast<size_t>(type) < kNames.size() ? std::string(kNames[type]) : Concat("code ", type);
}

int32_t ElementTypeFromName(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  return found == kNames.end() ? kUndefinedType : static_cast<int32_t>(found - kNames.begin());
}

void FailUnsupportedType(int32_t type) { Fail("element type ", ElementTypeName(type), " is not supported"); }

}  // namespace opweave::runtime
