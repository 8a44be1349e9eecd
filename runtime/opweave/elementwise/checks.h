// What makes an elementwise call valid, and the messages for one that is not.
#pragma once

#include <span>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

/// `role` is "input" or "output".
[[noreturn]] void FailOperandCount(const char* role, List<OperandRow> expected, size_t given);

/// Explains why no variant takes these inputs.
[[noreturn]] void FailInputTypes(const OperatorRow& row, std::span<const TensorView> inputs);

/// The common shape of the inputs whose bits are set in `selected`, under the row's broadcasting rule.
FixedShape BroadcastShape(const OperatorRow& row, std::span<const TensorView> inputs, uint32_t selected);

/// Throws if writing an output could change a value that is still needed. Otherwise returns whether some
/// output is exactly an input.
bool CheckOverlaps(const OperatorRow& row, std::span<const TensorView> inputs,
                   std::span<const TensorView> outputs, bool transposed);

}  // namespace opweave::runtime
