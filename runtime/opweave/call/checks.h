// What makes a call valid, and the messages for one that is not.
#pragma once

#include <span>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

/// `role` is "input" or "output".
[[noreturn]] void FailOperandCount(const char* role, List<OperandRow> expected, size_t given);

/// Explains why no variant takes these inputs.
[[noreturn]] void FailInputTypes(const OperatorRow& row, std::span<const TensorView> inputs);

/// Throws unless each operand is on `device`, or on the host where the row says so. An elementwise input of
/// one element may always be on the host.
void CheckDevices(const OperatorRow& row, std::span<const TensorView> inputs,
                  std::span<const TensorView> outputs, Device device);

/// The common shape of the inputs whose bits are set in `selected`, under the row's broadcasting rule.
void BroadcastInputs(const OperatorRow& row, std::span<const TensorView> inputs, uint32_t selected,
                     FixedShape& shape);

/// Throws if writing an output could change a value that is still needed. Otherwise returns whether some
/// output is exactly an input.
bool CheckOverlaps(const OperatorRow& row, std::span<const TensorView> inputs,
                   std::span<const TensorView> outputs, bool moves_elements);

}  // namespace opweave::runtime
