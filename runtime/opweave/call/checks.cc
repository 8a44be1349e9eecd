#include "opweave/call/checks.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

using Views = std::span<const TensorView>;

std::string Describe(const OperatorRow& row, Views inputs, size_t input) {
  return Concat(InputRow(row, input).name, " ", ShapeText(inputs[input].shape()));
}

bool Selects(const OperatorRow& row, uint32_t selected, size_t input) {
  return (selected >> std::min(input, row.inputs.size() - 1) & 1U) != 0;
}

[[noreturn]] void FailBroadcast(const OperatorRow& row, Views inputs, uint32_t selected, size_t culprit) {
  size_t other = 0;
  for (; other + 1 < culprit; ++other) {
    FixedShape pair;
    BroadcastInto(pair, inputs[other].shape());
    if (Selects(row, selected, other) && !BroadcastInto(pair, inputs[culprit].shape())) break;
  }
  Fail("cannot broadcast ", Describe(row, inputs, other), " with ", Describe(row, inputs, culprit));
}

void CheckAgainstFirstInput(const OperatorRow& row, Views inputs) {
  for (size_t input = 1; input < inputs.size(); ++input) {
    if (inputs[input].element_type == kUndefinedType || SameShape(inputs[0].shape(), inputs[input].shape()))
      continue;
    if (row.broadcast == Broadcast::kNone) {
      Fail(Describe(row, inputs, 0), " and ", Describe(row, inputs, input), " must have the same shape");
    }
    FixedShape pair;
    BroadcastInto(pair, inputs[0].shape());
    if (!BroadcastInto(pair, inputs[input].shape()) || !SameShape(pair.view(), inputs[0].shape())) {
      Fail("cannot broadcast ", Describe(row, inputs, input), " to ", Describe(row, inputs, 0));
    }
  }
}

/// Whether `output` may replace `input`: every output that reads the input does so in the same pass.
bool CanReplace(const OperatorRow& row, Views inputs, size_t input, Views outputs, size_t output) {
  if (!SameElements(inputs[input], outputs[output])) return false;
  for (size_t other = 0; other < outputs.size(); ++other) {
    const bool reads = Selects(row, row.outputs[other].depends_on, input);
    if (reads && !SameShape(outputs[other].shape(), outputs[output].shape())) return false;
  }
  return true;
}

}  // namespace

size_t RequiredOutputs(const OperatorRow& row) {
  // Where all are optional, a call still has a place for the first, and gives it by default.
  if (std::all_of(row.outputs.begin(), row.outputs.end(),
                  [](const OperandRow& output) { return output.optional; }))
    return 1;
  return std::count_if(row.outputs.begin(), row.outputs.end(),
                       [](const OperandRow& output) { return !output.optional && !output.variadic; });
}

void CheckInputCount(const OperatorRow& row, size_t count) {
  if (count < row.inputs.size() || (count > row.inputs.size() && !row.is_variadic()))
    FailOperandCount("input", row.inputs, count);
}

void CheckOutputCount(const OperatorRow& row, size_t count) {
  if (count < RequiredOutputs(row) || (count > row.outputs.size() && !OutputRow(row, count).variadic))
    FailOperandCount("output", row.outputs, count);
}

void CheckOutputShape(const OperandRow& operand, const TensorView& output, Dims expected) {
  if (SameShape(expected, output.shape())) return;
  Fail("output ", operand.name, " must have shape ", ShapeText(expected), ", not ",
       ShapeText(output.shape()));
}

void FailOperandCount(const char* role, List<OperandRow> expected, size_t given) {
  Fail("expected ", expected.size(), " ", role, expected.size() == 1 ? " (" : "s (",
       Join(expected, [](const OperandRow& operand) { return operand.name; }), "), but got ", given);
}

void FailInputTypes(const OperatorRow& row, Views inputs) {
  for (size_t input = 0; input < inputs.size(); ++input) {
    const int32_t type = inputs[input].element_type;
    const size_t position = std::min(input, row.inputs.size() - 1);
    const OperandRow& operand = row.inputs[position];
    if (type == kUndefinedType && MayLackView(operand, inputs.size() - position)) continue;
    if (type == kUndefinedType) Fail("input ", operand.name, " is required");
    std::vector<int32_t> allowed;
    for (const VariantRow& variant : row.variants) {
      const int32_t taken = variant.types[position];
      if (taken != kUndefinedType && std::count(allowed.begin(), allowed.end(), taken) == 0)
        allowed.push_back(taken);
    }
    for (int32_t open = 0; open <= kInt2; ++open) {
      if (LeavesOpen(operand, open)) allowed.push_back(open);
    }
    if (std::count(allowed.begin(), allowed.end(), type) == 0) {
      Fail("input ", operand.name, " must be ", allowed.size() > 1 ? "one of " : "",
           Join(allowed, ElementTypeName), ", not ", ElementTypeName(type));
    }
    for (size_t other = 0; other < input && operand.allowed_types == 0; ++other) {
      const int32_t other_type = inputs[other].element_type;
      if (std::string_view(InputRow(row, other).type) == operand.type && other_type != type &&
          other_type != kUndefinedType) {
        Fail("inputs ", InputRow(row, other).name, " (", ElementTypeName(other_type), ") and ", operand.name,
             " (", ElementTypeName(type), ") must have the same type");
      }
    }
  }
  Fail("the input types do not go together");
}

void CheckDevices(const OperatorRow& row, Views inputs, Views outputs, Device device) {
  const auto require = [](const char* role, const OperandRow& operand, Device actual, Device wanted) {
    if (actual != wanted)
      Fail(role, operand.name, " is on ", DeviceName(actual), ", but must be on ", DeviceName(wanted));
  };
  for (size_t input = 0; input < inputs.size(); ++input) {
    const TensorView& view = inputs[input];
    if (view.element_type == kUndefinedType) continue;
    if (row.routine == nullptr && view.device == Device::kCpu && ElementCount(view.shape()) == 1) continue;
    require("input ", InputRow(row, input), view.device, InputRow(row, input).host ? Device::kCpu : device);
  }
  for (size_t output = 0; output < outputs.size(); ++output) {
    if (outputs[output].element_type != kUndefinedType)
      require("output ", OutputRow(row, output), outputs[output].device, device);
  }
}

void BroadcastInputs(const OperatorRow& row, Views inputs, uint32_t selected, FixedShape& shape) {
  if (row.broadcast != Broadcast::kMultidirectional) CheckAgainstFirstInput(row, inputs);
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (Selects(row, selected, input) && !BroadcastInto(shape, inputs[input].shape())) {
      FailBroadcast(row, inputs, selected, input);
    }
  }
}

bool CheckOverlaps(const OperatorRow& row, Views inputs, Views outputs, bool moves_elements) {
  bool in_place = false;
  for (size_t output = 0; output < outputs.size(); ++output) {
    if (outputs[output].element_type == kUndefinedType) continue;
    const char* name = OutputRow(row, output).name;
    if (MayOverlapItself(outputs[output]))
      Fail("output ", name, " has strides that overlap its own elements");
    for (size_t other = 0; other < output; ++other) {
      if (outputs[other].element_type != kUndefinedType && MayOverlap(outputs[other], outputs[output])) {
        Fail("outputs ", OutputRow(row, other).name, " and ", name, " overlap");
      }
    }
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (inputs[input].element_type == kUndefinedType || !MayOverlap(inputs[input], outputs[output]))
        continue;
      if (moves_elements || !CanReplace(row, inputs, input, outputs, output)) {
        Fail("output ", name, " overlaps input ", InputRow(row, input).name,
             " and would overwrite values before they are read");
      }
      in_place = true;
    }
  }
  return in_place;
}

}  // namespace opweave::runtime
