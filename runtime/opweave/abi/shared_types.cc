// The runtime's types that the formats use as they are. To change one, give them a copy of the old one,
// and convert in imported_row.cc and exported_row.cc. An enum may gain values.
#include <cstddef>

#include "opweave/abi/format_2.h"

namespace opweave::runtime {
namespace {

template <class... Enum>
constexpr bool CountFromZero(Enum... values) {
  int32_t next = 0;
  return ((sizeof(Enum) == 4 && static_cast<int32_t>(values) == next++) && ...);
}

static_assert(CountFromZero(InstructionSet::kBaseline, InstructionSet::kAvx2, InstructionSet::kAvx512,
                            InstructionSet::kNeon));
static_assert(CountFromZero(Device::kUndefined, Device::kCpu, Device::kCuda));
static_assert(CountFromZero(ValueKind::kTensor, ValueKind::kSequence, ValueKind::kAny));
static_assert(CountFromZero(AttributeKind::kFloat, AttributeKind::kInt, AttributeKind::kBool,
                            AttributeKind::kChoice, AttributeKind::kType, AttributeKind::kModifier,
                            AttributeKind::kInts, AttributeKind::kFloats, AttributeKind::kStrings,
                            AttributeKind::kText));
static_assert(sizeof(AttributeArray) == 16 && offsetof(AttributeArray, size) == 8);
static_assert(CountFromZero(Broadcast::kMultidirectional, Broadcast::kUnidirectional, Broadcast::kNone,
                            Broadcast::kFeatures));

static_assert(sizeof(List<int>) == 16 && offsetof(List<int>, count) == 8);
static_assert(sizeof(Task) == 16 && offsetof(Task, context) == 8);
static_assert(sizeof(DeviceStream) == 16 && offsetof(DeviceStream, device) == 8);
static_assert(sizeof(AttributeValue) == 24 && offsetof(AttributeValue, integer) == 0 &&
              offsetof(AttributeValue, real) == 8);
static_assert(sizeof(TensorView) == 40 && offsetof(TensorView, dims) == 8 &&
              offsetof(TensorView, strides) == 16 && offsetof(TensorView, rank) == 24 &&
              offsetof(TensorView, element_type) == 28 && offsetof(TensorView, device) == 32);
static_assert(sizeof(LoopCall) == 296 && offsetof(LoopCall, row_stride) == 128 &&
              offsetof(LoopCall, attributes) == 256 && offsetof(LoopCall, rows) == 264 &&
              offsetof(LoopCall, columns) == 272 && offsetof(LoopCall, held) == 280 &&
              offsetof(LoopCall, align_to) == 284 && offsetof(LoopCall, stream) == 288 &&
              offsetof(LoopCall, prefetch) == 289);

}  // namespace
}  // namespace opweave::runtime
