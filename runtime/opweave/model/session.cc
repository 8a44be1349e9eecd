#include "opweave/model/session.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

std::string NamesText(const std::vector<ValueInfo>& values) {
  return values.empty() ? "none"
                        : Join(values, [](const ValueInfo& value) { return Concat("'", value.name, "'"); });
}

const ValueInfo& FindByName(const std::vector<ValueInfo>& values, const std::string& name, const char* role) {
  const auto found =
      std::find_if(values.begin(), values.end(), [&](const ValueInfo& value) { return value.name == name; });
  if (found == values.end()) Fail("the model has no ", role, " '", name, "'; it has ", NamesText(values));
  return *found;
}

std::string DeclaredShapeText(const std::vector<Dimension>& shape) {
  std::string text;
  for (const Dimension& dim : shape) {
    const std::string free = dim.symbol.empty() ? "?" : dim.symbol;
    text += (text.empty() ? "" : ",") + (dim.size ? std::to_string(*dim.size) : free);
  }
  return "[" + text + "]";
}

void CheckType(const ValueInfo& declared, const Tensor& tensor, const char* role) {
  if (declared.element_type == kUndefinedType || declared.element_type == tensor.element_type()) return;
  Fail(role, " '", declared.name, "' is declared as ", ElementTypeName(declared.element_type), ", but is ",
       ElementTypeName(tensor.element_type()));
}

void CheckShape(const ValueInfo& declared, const Tensor& tensor) {
  const auto fits = [](const Dimension& dim, int64_t size) { return dim.size.value_or(size) == size; };
  if (!declared.shape || std::equal(declared.shape->begin(), declared.shape->end(), tensor.shape().begin(),
                                    tensor.shape().end(), fits)) {
    return;
  }
  Fail("input '", declared.name, "' is declared with shape ", DeclaredShapeText(*declared.shape),
       ", but has ", ShapeText(tensor.shape()));
}

}  // namespace

RuntimeSession::RuntimeSession(Model model, const KernelContext& context)
    : model_(std::move(model)), schedule_(model_.graph), initializers_(schedule_.slots.size()) {
  const KernelContext pinned = context.PinnedTo(context.tuning());
  tuning_generation_ = pinned.tuning().generation();
  for (const auto& [name, tensor] : graph().initializers) initializers_[schedule_.slots.at(name)] = &tensor;
  for (const Schedule::Step& step : schedule_.steps) {
    const Node& node = graph().nodes[step.node];
    kernels_.push_back(WithPlace(NodeText(node), [&] {
      const auto opset = model_.opsets.find(CanonicalDomain(node.domain));
      if (opset == model_.opsets.end()) {
        Fail("the model imports no opset for domain ", node.domain.empty() ? "ai.onnx" : node.domain);
      }
      return KernelDispatchTable().Prepare(node, opset->second, pinned);
    }));
  }
}

std::vector<const Tensor*> RuntimeSession::BindInputs(const Feeds& feeds) const {
  std::vector<const Tensor*> values = initializers_;
  size_t used = 0;
  const ValueInfo* missing = nullptr;
  for (const ValueInfo& input : graph().inputs) {
    const Tensor*& value = values[schedule_.slots.at(input.name)];
    if (const auto feed = feeds.find(input.name); feed != feeds.end()) {
      CheckType(input, feed->second, "input");
      CheckShape(input, feed->second);
      value = &feed->second;
      ++used;
    }
    if (value == nullptr && missing == nullptr) missing = &input;
  }
  // A misspelt name explains a missing input, so it is reported first.
  if (used != feeds.size()) {
    for (const auto& [name, tensor] : feeds) FindByName(graph().inputs, name, "input");
  }
  if (missing != nullptr) Fail("input '", missing->name, "' is missing");
  return values;
}

std::vector<const ValueInfo*> RuntimeSession::SelectOutputs(const std::vector<std::string>& names) const {
  std::vector<const ValueInfo*> selected;
  selected.reserve(names.empty() ? graph().outputs.size() : names.size());
  for (const std::string& name : names) selected.push_back(&FindByName(graph().outputs, name, "output"));
  if (names.empty()) {
    for (const ValueInfo& output : graph().outputs) selected.push_back(&output);
  }
  return selected;
}

std::vector<Tensor> RuntimeSession::Run(const Feeds& feeds,
                                        const std::vector<std::string>& output_names) const {
  const std::vector<const ValueInfo*> selected = SelectOutputs(output_names);
  std::vector<const Tensor*> values = BindInputs(feeds);
  std::vector<Tensor> computed(values.size());
  std::vector<const Tensor*> inputs;
  std::vector<Tensor> outputs;
  for (size_t index = 0; index < kernels_.size(); ++index) {
    const Schedule::Step& step = schedule_.steps[index];
    inputs.clear();
    for (const size_t slot : step.inputs)
      inputs.push_back(slot == Schedule::kAbsent ? nullptr : values[slot]);
    outputs.resize(step.outputs.size());
    try {
      kernels_[index](inputs, outputs);
    } catch (const Error& error) {
      Fail(NodeText(graph().nodes[step.node]), ": ", error.what());
    }
    for (size_t output = 0; output < outputs.size(); ++output) {
      const size_t slot = step.outputs[output];
      if (slot != Schedule::kAbsent) values[slot] = &(computed[slot] = std::move(outputs[output]));
    }
    outputs.clear();
    for (const size_t slot : step.released) computed[slot] = {};
  }

  std::vector<Tensor> results;
  results.reserve(selected.size());
  for (const ValueInfo* output : selected) {
    const size_t slot = schedule_.slots.at(output->name);
    CheckType(*output, *values[slot], "output");
    results.push_back(computed[slot].is_sole_owner() ? computed[slot] : values[slot]->Clone());
  }
  return results;
}

}  // namespace opweave::runtime
