#include "opweave/op/inference.h"

#include <string_view>

#include "opweave/base/error.h"
#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"

namespace opweave::ops {
namespace {

using InputFacts = std::span<const Facts* const>;

/// From an attribute that chooses it, an input of the same type variable, or the spec's only choice.
int32_t DeclaredType(const OperatorRow& row, InputFacts inputs, const AttributeValue* attributes,
                     size_t output) {
  if (row.outputs[output].kind != ValueKind::kTensor) return kUndefinedType;
  const size_t operand = row.inputs.size() + output;
  for (size_t index = 0; index < row.attributes.size(); ++index) {
    const int32_t chosen = row.attributes[index].sets_operand;
    if (chosen >= 0 &&
        std::string_view(row.outputs[chosen - row.inputs.size()].type) == row.outputs[output].type)
      return static_cast<int32_t>(attributes[index].integer);
  }
  for (size_t input = 0; input < inputs.size(); ++input) {
    const std::string_view variable = row.inputs[std::min(input, row.inputs.size() - 1)].type;
    if (variable == row.outputs[output].type && inputs[input] != nullptr &&
        inputs[input]->element_type != kUndefinedType)
      return inputs[input]->element_type;
  }
  const int32_t type = row.variants[0].types[operand];
  const auto agrees = [&](const VariantRow& variant) { return variant.types[operand] == type; };
  return std::ranges::all_of(row.variants, agrees) ? type : kUndefinedType;
}

std::optional<Shape> FormulaShape(const OperatorRow& row, InputFacts inputs, const AttributeValue* attributes,
                                  size_t output) {
  uint32_t read = row.outputs[output].depends_on;
  if (row.broadcast != Broadcast::kMultidirectional && (read & 1U) != 0) read = 1;
  FixedShape shape;
  for (size_t input = 0; input < inputs.size(); ++input) {
    const size_t position = std::min(input, row.inputs.size() - 1);
    if ((read >> position & 1U) == 0 || inputs[input] == nullptr) continue;
    const std::optional<Shape>& own = inputs[input]->shape;
    if (!own) return std::nullopt;
    if (!BroadcastDims(shape, *own))
      Fail("cannot broadcast ", row.inputs[position].name, " ", DimsText(*own), " with the inputs before it");
  }
  Shape result(shape.dims, shape.dims + shape.rank);
  const auto& [permutation, when] = row.transpose;
  if (permutation.size() == 0 || (when >= 0 && attributes[when].integer == 0)) return result;
  if (shape.rank != permutation.size())
    Fail("the transposition needs a result of rank ", permutation.size(), ", not ", DimsText(result));
  for (size_t axis = 0; axis < shape.rank; ++axis) result[axis] = shape.dims[permutation[axis]];
  return result;
}

/// Nothing unless every type and rank is known.
std::optional<std::vector<TensorView>> ViewsOf(InputFacts inputs) {
  std::vector<TensorView> views(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input] == nullptr) continue;
    const auto& [element_type, shape, constant] = *inputs[input];
    if (element_type == kUndefinedType || !shape) return std::nullopt;
    views[input] = {.data = constant != nullptr ? constant->view().data : nullptr,
                    .dims = shape->data(),
                    .strides = nullptr,
                    .rank = static_cast<uint32_t>(shape->size()),
                    .element_type = element_type,
                    .device = Device::kCpu};
  }
  return views;
}

void InferRoutine(const OperatorRow& row, InputFacts inputs, const AttributeValue* attributes,
                  std::vector<Facts>& outputs) {
  const std::optional<std::vector<TensorView>> views = ViewsOf(inputs);
  if (!views) return;
  std::vector<OutputFacts::Entry> entries(outputs.size());
  OutputFacts facts(entries, outputs.size());
  row.routine->infer(Inputs(row, *views), attributes, facts);
  for (size_t output = 0; output < outputs.size(); ++output) {
    const auto& [element_type, has_shape, shape] = entries[output];
    if (element_type != kUndefinedType) outputs[output].element_type = element_type;
    if (has_shape) outputs[output].shape = Shape(shape.dims, shape.dims + shape.rank);
  }
}

}  // namespace

std::vector<Facts> Infer(const OperatorRow& row, InputFacts inputs, const AttributeValue* attributes,
                         size_t output_count) {
  for (const Facts* input : inputs) {
    if (input != nullptr && input->shape && input->shape->size() > kMaxRank)
      Fail("rank ", input->shape->size(), " is above the limit of ", kMaxRank);
  }
  std::vector<Facts> outputs(output_count);
  for (size_t output = 0; output < output_count; ++output) {
    const size_t declared = std::min(output, row.outputs.size() - 1);
    outputs[output].element_type = DeclaredType(row, inputs, attributes, declared);
    if (row.routine == nullptr) outputs[output].shape = FormulaShape(row, inputs, attributes, declared);
  }
  if (row.routine != nullptr && row.routine->infer != nullptr) InferRoutine(row, inputs, attributes, outputs);
  return outputs;
}

}  // namespace opweave::ops
