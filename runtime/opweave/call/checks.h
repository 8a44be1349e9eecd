// What makes a call valid, and the messages for one that is not.
#pragma once

#include <algorithm>
#include <span>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

/// The row of an input or output of a call, in which a variadic one may be repeated.
inline const OperandRow& InputRow(const OperatorRow& row, size_t input) {
  return row.inputs[std::min(input, row.inputs.size() - 1)];
}
inline const OperandRow& OutputRow(const OperatorRow& row, size_t output) {
  return row.outputs[std::min(output, row.outputs.size() - 1)];
}

/// Whether an input may be left out, or be no tensor. `places` counts it and the inputs after it.
inline bool MayLackView(const OperandRow& operand, size_t places) {
  return operand.kind != ValueKind::kTensor || (operand.optional && (!operand.variadic || places == 1));
}

/// Whether an operand takes this type whatever the variant.
inline bool LeavesOpen(const OperandRow& operand, int32_t type) {
  return ElementSize(type) != 0 && (operand.allowed_types >> type & 1U) != 0;
}

/// A scalar, stored in `storage`, that stands in for an optional input of a formula.
TensorView DefaultInput(const OperandRow& operand, int32_t type, uint64_t& storage);

/// How many outputs are neither optional nor variadic, or 1 if all are optional.
size_t RequiredOutputs(const OperatorRow& row);

void CheckInputCount(const OperatorRow& row, size_t count);
void CheckOutputCount(const OperatorRow& row, size_t count);
void CheckOutputShape(const OperandRow& operand, const TensorView& output, Dims expected);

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
