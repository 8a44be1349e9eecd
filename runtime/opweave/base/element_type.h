#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "opweave/base/float16.h"

namespace opweave::runtime {

/// The supported element types, with the codes of ONNX's TensorProto.DataType.
enum ElementType : int32_t {
  kUndefinedType = 0,
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kBfloat16 = 16,
};

inline constexpr std::array<uint8_t, 17> kElementSizes = {0, 4, 1, 1, 2, 2, 4, 8, sizeof(std::string),
                                                          1, 2, 8, 4, 8, 0, 0, 2};

/// Bytes per element, or 0 for a type that is not supported.
constexpr size_t ElementSize(int32_t type) {
  return static_cast<size_t>(type) < kElementSizes.size() ? kElementSizes[type] : 0;
}

constexpr bool IsFloatType(int64_t type) {
  return type == kFloat32 || type == kFloat64 || type == kFloat16 || type == kBfloat16;
}

/// The NumPy-style name of any ONNX type code, supported or not.
std::string ElementTypeName(int32_t type);

/// The inverse of ElementTypeName; kUndefinedType for an unknown name.
int32_t ElementTypeFromName(std::string_view name);

[[noreturn]] void FailUnsupportedType(int32_t type);

// clang-format off
template <class T> inline constexpr ElementType kElementTypeOf = kUndefinedType;
template <> inline constexpr ElementType kElementTypeOf<float> = kFloat32;
template <> inline constexpr ElementType kElementTypeOf<double> = kFloat64;
template <> inline constexpr ElementType kElementTypeOf<Float16> = kFloat16;
template <> inline constexpr ElementType kElementTypeOf<Bfloat16> = kBfloat16;
template <> inline constexpr ElementType kElementTypeOf<int8_t> = kInt8;
template <> inline constexpr ElementType kElementTypeOf<int16_t> = kInt16;
template <> inline constexpr ElementType kElementTypeOf<int32_t> = kInt32;
template <> inline constexpr ElementType kElementTypeOf<int64_t> = kInt64;
template <> inline constexpr ElementType kElementTypeOf<uint8_t> = kUint8;
template <> inline constexpr ElementType kElementTypeOf<uint16_t> = kUint16;
template <> inline constexpr ElementType kElementTypeOf<uint32_t> = kUint32;
template <> inline constexpr ElementType kElementTypeOf<uint64_t> = kUint64;
template <> inline constexpr ElementType kElementTypeOf<bool> = kBool;
template <> inline constexpr ElementType kElementTypeOf<std::string> = kString;

/// Returns `visit(std::type_identity<T>{})` for the C++ type T of an element.
template <class Visitor>
decltype(auto) VisitElementType(int32_t type, Visitor&& visit) {
  switch (type) {
    case kFloat32: return visit(std::type_identity<float>{});
    case kFloat64: return visit(std::type_identity<double>{});
    case kFloat16: return visit(std::type_identity<Float16>{});
    case kBfloat16: return visit(std::type_identity<Bfloat16>{});
    case kInt8: return visit(std::type_identity<int8_t>{});
    case kInt16: return visit(std::type_identity<int16_t>{});
    case kInt32: return visit(std::type_identity<int32_t>{});
    case kInt64: return visit(std::type_identity<int64_t>{});
    case kUint8: return visit(std::type_identity<uint8_t>{});
    case kUint16: return visit(std::type_identity<uint16_t>{});
    case kUint32: return visit(std::type_identity<uint32_t>{});
    case kUint64: return visit(std::type_identity<uint64_t>{});
    case kBool: return visit(std::type_identity<bool>{});
    case kString: return visit(std::type_identity<std::string>{});
    default: FailUnsupportedType(type);
  }
}

/// The same for code that only moves elements: T is an unsigned integer of that many bytes, or std::string.
template <class Visitor>
decltype(auto) VisitWidth(size_t bytes, Visitor&& visit) {
  switch (bytes) {
    case 1: return visit(std::type_identity<uint8_t>{});
    case 2: return visit(std::type_identity<uint16_t>{});
    case 4: return visit(std::type_identity<uint32_t>{});
    case 8: return visit(std::type_identity<uint64_t>{});
    default: return visit(std::type_identity<std::string>{});
  }
}
// clang-format on

/// How an element of type T is read from memory. A bool may hold any byte, which only a byte type may read.
template <class T>
using StoredAs = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

}  // namespace opweave::runtime
