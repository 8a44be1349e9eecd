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
  kFloat8E4m3fn = 17,
  kFloat8E4m3fnuz = 18,
  kFloat8E5m2 = 19,
  kFloat8E5m2fnuz = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2m1fn = 23,
  kFloat8E8m0fnu = 24,
  kUint2 = 25,
  kInt2 = 26,
};

enum class ElementKind : uint8_t { kFloat, kSigned, kUnsigned, kOther };

struct ElementTypeInfo {
  const char* name;  ///< As NumPy and ml_dtypes spell it.
  uint16_t bits;  ///< A file packs those of fewer than 8, from the lowest bit. In a tensor each has a byte.
  ElementKind kind;
  bool is_supported;
};

/// Every type of ONNX's, by its code.
inline constexpr auto kElementTypes = std::to_array<ElementTypeInfo>({
    {"undefined", 0, ElementKind::kOther, false},
    {"float32", 32, ElementKind::kFloat, true},
    {"uint8", 8, ElementKind::kUnsigned, true},
    {"int8", 8, ElementKind::kSigned, true},
    {"uint16", 16, ElementKind::kUnsigned, true},
    {"int16", 16, ElementKind::kSigned, true},
    {"int32", 32, ElementKind::kSigned, true},
    {"int64", 64, ElementKind::kSigned, true},
    {"string", 8 * sizeof(std::string), ElementKind::kOther, true},
    {"bool", 8, ElementKind::kOther, true},
    {"float16", 16, ElementKind::kFloat, true},
    {"float64", 64, ElementKind::kFloat, true},
    {"uint32", 32, ElementKind::kUnsigned, true},
    {"uint64", 64, ElementKind::kUnsigned, true},
    {"complex64", 64, ElementKind::kOther, false},
    {"complex128", 128, ElementKind::kOther, false},
    {"bfloat16", 16, ElementKind::kFloat, true},
    {"float8_e4m3fn", 8, ElementKind::kFloat, true},
    {"float8_e4m3fnuz", 8, ElementKind::kFloat, true},
    {"float8_e5m2", 8, ElementKind::kFloat, true},
    {"float8_e5m2fnuz", 8, ElementKind::kFloat, true},
    {"uint4", 4, ElementKind::kUnsigned, true},
    {"int4", 4, ElementKind::kSigned, true},
    {"float4_e2m1fn", 4, ElementKind::kFloat, true},
    {"float8_e8m0fnu", 8, ElementKind::kFloat, true},
    {"uint2", 2, ElementKind::kUnsigned, true},
    {"int2", 2, ElementKind::kSigned, true},
    {"float6_e2m3fn", 6, ElementKind::kFloat, false},
    {"float6_e3m2fn", 6, ElementKind::kFloat, false},
});

/// An unknown code gets the entry of kUndefinedType.
constexpr const ElementTypeInfo& InfoOf(int64_t type) {
  return kElementTypes[static_cast<size_t>(type) < kElementTypes.size() ? type : 0];
}

/// Bytes per element, or 0 for a type that is not supported.
constexpr size_t ElementSize(int32_t type) {
  return InfoOf(type).is_supported ? (InfoOf(type).bits + 7) / 8 : 0;
}

/// Whether it is one of the types of 8 bits or fewer that C++ has no type for; see narrow_types.h.
constexpr bool IsNarrowType(int64_t type) { return type >= kFloat8E4m3fn && type <= kInt2; }

/// float32 for the 16-bit floats, and otherwise the type itself.
constexpr int32_t ComputedType(int32_t type) {
  return type == kFloat16 || type == kBfloat16 ? kFloat32 : type;
}

/// Whether it is a float of 16 bits or more.
constexpr bool IsFloatType(int64_t type) {
  return InfoOf(type).bits >= 16 && InfoOf(type).kind == ElementKind::kFloat;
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

/// Returns `visit(std::type_identity<T>{})` for the C++ type T of an element. Throws for a narrow type.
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
