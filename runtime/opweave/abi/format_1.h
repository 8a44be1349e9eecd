// Format 1 of an operator library: the one table that it exports, and the rows in it. Libraries outlive
// releases, so nothing here may change. All of it has C layout, and no exception leaves one of its functions.
//
// A member means what its namesake in base/operator_row.h does. The small types that a call passes are the
// runtime's own, which spares each call a conversion; shared_types.cc holds them to this format.
#pragma once

#include "opweave/base/executor.h"
#include "opweave/base/operator_row.h"
#include "opweave/base/tensor_view.h"

namespace opweave::runtime::format_1 {

inline constexpr uint32_t kFormat = 1;
inline constexpr const char* kTableSymbol = "opweave_operator_library";
inline constexpr size_t kMaxOperands = 16;
inline constexpr size_t kInstructionSetCount = 4;

/// A host may run a formula's loops itself.
struct Loop {
  void (*run)(const LoopCall&) = nullptr;
  int64_t step = 1;
  const Loop* widened = nullptr;  ///< Two loops, or null.
  const void* reserved[3] = {};
};

struct OperandRow {
  const char* name;
  const char* type;
  uint32_t depends_on;
  bool optional;
  bool host;
  bool variadic;
  ValueKind kind;
  uint32_t allowed_types;
  double default_value;
  const char* attribute;
  int32_t attribute_before;
};

struct AttributeRow {
  const char* name;
  AttributeKind kind;
  bool required;
  AttributeValue default_value;
  List<const char*> choices;
  bool ignore_case;
  List<int64_t> codes;
  List<const char*> other_names;
  int32_t sets_operand;
};

struct VariantRow {
  ElementType main_type;
  int32_t since;
  uint8_t types[kMaxOperands];
};

struct CpuTuning {
  int64_t parallel_min_bytes;
  int64_t task_bytes;
  int64_t streaming_min_bytes;
  int64_t query_tile;
};

struct CudaTuning {
  int64_t block_size;
  int64_t work_per_thread;
};

struct TuningRow {
  const char* profile;
  uint32_t abi;
  CpuTuning cpu[3];  ///< The defaults, the minimum and the maximum.
  CudaTuning cuda[3];
};

struct OperatorRow {
  uint32_t struct_size = sizeof(OperatorRow);
  const char* library;
  const char* name;
  const char* kernel;
  const char* doc;
  List<const char*> domains;
  int32_t since;
  List<OperandRow> inputs;
  List<OperandRow> outputs;
  List<AttributeRow> attributes;
  List<const char*> ignored_attributes;
  List<VariantRow> variants;
  const Loop* loops[kInstructionSetCount] = {};
  Broadcast broadcast;
  List<int32_t> permutation;
  int32_t transposes_when;
  /// Both are null for a formula. Any other operator runs only through LibraryTable::run.
  const void* rule;
  const void* routine;
  bool runs_on_cuda;
  const TuningRow* tuning;
  const void* reserved = nullptr;
};

/// What a host does for a library during one call. Each function gets `context` first.
struct LibraryHost {
  void* context;
  /// Returns 0, or another number to end the call.
  int32_t (*get_output)(void* context, size_t index, int32_t element_type, const int64_t* dims, size_t rank,
                        TensorView* output);
  /// Runs task(0) to task(count - 1). Unread if there is one thread.
  void (*run_tasks)(void* context, size_t count, Task task);
  /// Says why the call failed.
  void (*report)(void* context, const char* message);
};

struct LibraryCall {
  uint32_t struct_size = sizeof(LibraryCall);
  uint32_t threads = 1;
  const TensorView* inputs = nullptr;
  size_t input_count = 0;
  const AttributeValue* attributes = nullptr;
  InstructionSet instruction_set = InstructionSet::kBaseline;
  Device device = Device::kCpu;
  DeviceStream stream = {};
  LibraryHost host = {};
};

struct LibraryTable {
  uint32_t struct_size = sizeof(LibraryTable);
  uint32_t format = kFormat;
  List<const OperatorRow*> rows;
  /// Checks and runs one call of one of those rows. Returns 0 on success.
  int32_t (*run)(const OperatorRow* row, const LibraryCall* call) = nullptr;
  /// The instruction set to call with, for a host that has no choice of its own.
  InstructionSet (*instruction_set)() = nullptr;
};

}  // namespace opweave::runtime::format_1
