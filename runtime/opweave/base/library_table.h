// The one table that an operator library exports. All that it refers to has C layout, and no exception
// leaves one of its functions. Libraries outlive releases: a change to any of these structs, or to those of
// operator_row.h, needs a new format, and a conversion from the old ones in the loader.
#pragma once

#include "opweave/base/executor.h"
#include "opweave/base/operator_row.h"
#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

inline constexpr uint32_t kLibraryFormat = 1;
inline constexpr const char* kLibraryTableSymbol = "opweave_operator_library";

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
  uint32_t format = kLibraryFormat;
  /// A host may call a formula's Loop::run itself. A row's `rule` and `routine`, and the other members of
  /// its loops, are the library's own: a host only asks whether the first two are null.
  List<const OperatorRow*> rows;
  /// Checks and runs one call of a row. Returns 0 on success.
  int32_t (*run)(const OperatorRow* row, const LibraryCall* call) = nullptr;
  /// The instruction set to call with, for a host that has no choice of its own.
  InstructionSet (*instruction_set)() = nullptr;
};

/// Where a row of a loaded library comes from.
struct LibraryLink {
  const LibraryTable* table;
  const OperatorRow* row;
};

}  // namespace opweave::runtime
