// The numbers of the fields of onnx.proto that opweave reads and writes.
#pragma once

#include <cstdint>

namespace opweave::runtime::fields {

/// The codes of AttributeProto.AttributeType.
enum class AttributeType {
  kUndefined = 0,
  kFloat = 1,
  kInt = 2,
  kText = 3,
  kTensor = 4,
  kGraph = 5,
  kFloats = 6,
  kInts = 7,
  kTexts = 8,
  kSparseTensor = 11
};

// clang-format off
namespace model {
inline constexpr uint32_t kIrVersion = 1, kProducer = 2, kDomain = 4, kVersion = 5, kDescription = 6, kGraph = 7,
                          kOpsetImport = 8, kProperties = 14, kFunctions = 25;
}
namespace opset { inline constexpr uint32_t kDomain = 1, kVersion = 2; }
namespace graph { inline constexpr uint32_t kNode = 1, kName = 2, kInitializer = 5, kDescription = 10, kInput = 11, kOutput = 12, kValueInfo = 13, kSparseInitializer = 15; }
namespace sparse { inline constexpr uint32_t kValues = 1, kIndices = 2, kDims = 3; }
namespace setting { inline constexpr uint32_t kKey = 1, kValue = 2; }
namespace value { inline constexpr uint32_t kName = 1, kType = 2; }
namespace type { inline constexpr uint32_t kTensor = 1, kSequence = 4, kMap = 5, kSparseTensor = 8, kOptional = 9; }
namespace container { inline constexpr uint32_t kContent = 1; }
namespace map_type { inline constexpr uint32_t kKeyType = 1, kValueType = 2; }
namespace tensor_type { inline constexpr uint32_t kElementType = 1, kShape = 2; }
namespace shape { inline constexpr uint32_t kDimension = 1; }
namespace dimension { inline constexpr uint32_t kValue = 1, kSymbol = 2; }

namespace function {
inline constexpr uint32_t kName = 1, kInput = 4, kOutput = 5, kNode = 7, kOpsetImport = 9, kDomain = 10,
                          kDefault = 11, kOverload = 13;
}
namespace node {
inline constexpr uint32_t kInput = 1, kOutput = 2, kName = 3, kOpType = 4, kAttribute = 5, kDomain = 7, kOverload = 8;
}
namespace attribute {
inline constexpr uint32_t kName = 1, kFloat = 2, kInt = 3, kText = 4, kTensor = 5, kGraph = 6, kFloats = 7, kInts = 8,
                          kTexts = 9, kType = 20, kReference = 21, kSparseTensor = 22;
}
namespace tensor {
inline constexpr uint32_t kDims = 1, kDataType = 2, kSegment = 3, kFloatData = 4, kInt32Data = 5, kStringData = 6,
                          kInt64Data = 7, kName = 8, kRawData = 9, kDoubleData = 10, kUint64Data = 11,
                          kExternalData = 13, kDataLocation = 14;
}
// clang-format on

}  // namespace opweave::runtime::fields
