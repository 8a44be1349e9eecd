#include "opweave/dispatch/spec_node.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/window.h"
#include "opweave/call/checks.h"

namespace opweave::runtime {
namespace {

bool IsAttributeAt(const OperandRow& input, int64_t opset) {
  return input.attribute != nullptr &&
         (opset < input.attribute_before || input.attribute_before == INT32_MAX);
}

/// Writers that take the kind from a Python value give an int for a float that happens to be whole.
Attribute WithFloats(const Attribute& attribute) {
  if (const auto* whole = std::get_if<int64_t>(&attribute)) return static_cast<float>(*whole);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&attribute))
    return std::vector<float>(list->begin(), list->end());
  return attribute;
}

/// An attribute as an input tensor. A number for an input of the first input's type is given in each type of
/// float; the last form is the fallback.
std::vector<Value> FormsOf(const OperatorRow& row, size_t input, const Attribute& attribute) {
  const std::string_view type = row.inputs[input].type;
  const Attribute floats = WithFloats(attribute);
  std::vector<Value> forms;
  if (const auto* real = std::get_if<float>(&floats);
      real != nullptr && input > 0 && type == row.inputs[0].type) {
    forms = {Tensor::From<double>({}, {*real}), Tensor::From<Float16>({}, {Float16::From(*real)}),
             Tensor::From<Bfloat16>({}, {Bfloat16::From(*real)}), Tensor::From<float>({}, {*real})};
  }
  forms.emplace_back(AttributeAsTensor(type == "float32" ? floats : attribute));
  return forms;
}

/// No tensor unless `list` is of the kind that Broadcast::kFeatures allows beyond broadcasting.
Tensor RepeatedAlongElements(const Tensor& list, const Shape& shape) {
  if (shape.size() < 3 || list.shape() != Shape{shape[1]} || BroadcastsTo(list.shape(), shape)) return {};
  const int64_t repeats = shape[0] * ElementCount(Dims(shape).subspan(2));
  return Tensor::CopyOf(Window(HostView(list)).Repeat(0, repeats).view()).Reshaped(shape);
}

/// A placeholder for a prepacked input: all its strides are 0, and its elements must not be read.
Tensor TypeAndShapeOf(const Tensor& tensor) {
  const auto element = std::make_shared<const Tensor>(tensor.element_type(), Shape());
  return Tensor::Borrow(tensor.element_type(), tensor.shape(), element->data(), Shape(tensor.shape().size()),
                        element);
}

}  // namespace

SpecNode::SpecNode(std::shared_ptr<const Kernel> kernel, const Node& node, int64_t opset, Values constants,
                   uint32_t disposable, PreparedStates& states)
    : kernel_(std::move(kernel)), attributes_(row()) {
  for (const auto& [name, value] : node.attributes) {
    if (!IsPrivateAttribute(name)) ReadAttribute(name, value, opset);
  }
  attributes_.Finish();
  CheckInputs(node, opset);
  CheckOutputCount(row(), node.outputs.size());
  for (size_t output = 0; output < std::min(node.outputs.size(), row().outputs.size()); ++output) {
    if (node.outputs[output].empty() && row().outputs[output].optional) unwanted_ |= 1U << output;
  }
  if (row().routine != nullptr && row().routine->prepare != nullptr)
    Prepare(node, constants, disposable, states);
}

void SpecNode::Prepare(const Node& node, Values constants, uint32_t disposable, PreparedStates& states) {
  std::vector<const Value*> given(row().inputs.size());
  for (const size_t input : row().routine->prepacked_inputs) {
    if (input >= node.inputs.size() || node.inputs[input].empty()) continue;
    const Value* constant = input < constants.size() ? constants[input] : nullptr;
    if (constant == nullptr || !constant->is_tensor() || constant->tensor().device() != Device::kCpu) return;
    // An empty tensor has nothing to pack, and its other axes may be vast.
    if (constant->tensor().size() == 0) return;
    given[input] = constant;
  }
  state_ = states.Of(bound(), given, attributes_.values(), disposable);
  for (const size_t input : prepacked_inputs()) {
    if (given[input] != nullptr) stored_inputs_.push_back({input, {TypeAndShapeOf(given[input]->tensor())}});
  }
}

SpecNode::Values SpecNode::Completed(Values inputs, std::span<const Value*> storage) const {
  if (inputs.size() >= row().inputs.size() && stored_inputs_.empty()) return inputs;
  std::fill(std::copy(inputs.begin(), inputs.end(), storage.begin()), storage.end(), nullptr);
  const int32_t first_type =
      !inputs.empty() && inputs[0] != nullptr ? inputs[0]->element_type() : kUndefinedType;
  for (const StoredInput& stored : stored_inputs_)
    storage[stored.position] = AttributeInput(stored.position, first_type);
  return storage;
}

const Value* SpecNode::AttributeInput(size_t position, int32_t first_type) const {
  const auto stored = std::ranges::find(stored_inputs_, position, &StoredInput::position);
  if (stored == stored_inputs_.end()) return nullptr;
  return &*std::find_if(stored->forms.begin(), stored->forms.end() - 1,
                        [first_type](const Value& form) { return form.element_type() == first_type; });
}

void SpecNode::Run(Values inputs, const AttributeValue* attributes, std::vector<Value>& outputs,
                   NodeOptions options) const {
  InputList list(std::max(inputs.size(), row().inputs.size()));
  const std::span<const Value*> storage = list.span();
  options.unwanted = unwanted_;
  options.state = state_.get();
  const Values completed = Completed(inputs, storage);
  std::vector<Value> repeated;
  if (row().broadcast == Broadcast::kFeatures && completed[0] != nullptr && completed[0]->is_tensor()) {
    repeated.reserve(stored_inputs_.size());
    for (const StoredInput& stored : stored_inputs_) {
      const Value*& input = storage[stored.position];
      repeated.emplace_back(RepeatedAlongElements(input->tensor(), completed[0]->tensor().shape()));
      if (repeated.back().is_tensor()) input = &repeated.back();
    }
  }
  bound().RunOnValues(completed, attributes, outputs, options);
}

std::vector<AttributeValue> SpecNode::LoopAttributes(size_t given_inputs, bool is_last_step) const {
  std::vector<AttributeValue> values(attributes_.values(), attributes_.values() + row().attributes.size());
  if (row().is_variadic())
    values.insert(values.end(),
                  {{.integer = static_cast<int64_t>(given_inputs)}, {.integer = is_last_step ? 1 : 0}});
  return values;
}

void SpecNode::ReadAttribute(const std::string& name, const Attribute& value, int64_t opset) {
  for (size_t input = 0; input < row().inputs.size(); ++input) {
    const OperandRow& operand = row().inputs[input];
    if (operand.attribute == nullptr || operand.attribute != name) continue;
    if (!IsAttributeAt(operand, opset))
      Fail("'", name, "' is an input, not an attribute, from opset ", operand.attribute_before, " on");
    WithPlace("attribute '" + name + "'", [&] {
      stored_inputs_.push_back({input, FormsOf(row(), input, value)});
    });
    return;
  }
  attributes_.Set(name, value);
}

void SpecNode::CheckInputs(const Node& node, int64_t opset) const {
  if (node.inputs.size() > row().inputs.size() && (!row().is_variadic() || !stored_inputs_.empty()))
    FailOperandCount("input", row().inputs, node.inputs.size());
  for (size_t input = 0; input < row().inputs.size(); ++input) {
    const OperandRow& operand = row().inputs[input];
    if (!IsAttributeAt(operand, opset)) {
      if (input >= node.inputs.size() && !operand.optional)
        FailOperandCount("input", row().inputs, node.inputs.size());
      continue;
    }
    if (input < node.inputs.size() && !node.inputs[input].empty())
      Fail("'", operand.attribute, "' is an attribute, not an input, in opset ", opset);
    if (!operand.optional && !node.attributes.contains(operand.attribute))
      Fail("attribute '", operand.attribute, "' is required");
  }
}

}  // namespace opweave::runtime
