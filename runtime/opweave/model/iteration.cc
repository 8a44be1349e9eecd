#include "opweave/model/iteration.h"

#include <algorithm>

#include "opweave/base/window.h"
#include "opweave/op/joining.h"

namespace opweave::runtime {

void CheckAttributeNames(const Node& node, std::initializer_list<std::string_view> allowed) {
  for (const auto& [name, value] : node.attributes) {
    if (std::find(allowed.begin(), allowed.end(), name) == allowed.end() && !IsPrivateAttribute(name))
      Fail("unknown attribute '", name, "'; the operator takes ", Join(allowed, std::identity()));
  }
}

Body RequireBody(const Bodies& bodies, const std::string& name, size_t inputs, size_t outputs) {
  const auto found = bodies.find(name);
  if (found == bodies.end()) Fail("attribute '", name, "' is required, and must be a graph");
  const Graph& graph = found->second.graph();
  // Before IR version 4, a graph lists its initializers among its inputs.
  const bool fits =
      graph.inputs.size() >= inputs &&
      std::all_of(graph.inputs.begin() + static_cast<ptrdiff_t>(inputs), graph.inputs.end(),
                  [&graph](const ValueInfo& input) { return graph.initializers.contains(input.name); });
  if (!fits) Fail(name, " must have ", inputs, " inputs, but has ", graph.inputs.size());
  if (graph.outputs.size() < outputs)
    Fail(name, " must have ", outputs, " outputs, but has ", graph.outputs.size());
  return found->second;
}

Iteration::Iteration(const Body& body, Program::Values node_inputs, Program::Values initial_state,
                     size_t first_input, size_t first_output, size_t used_outputs)
    : graph_(body.graph()),
      frame_(body.LeaseFrame(node_inputs)),
      first_input_(first_input),
      first_output_(first_output),
      state_(initial_state.size()),
      next_state_(state_.size()),
      collected_(std::max(used_outputs, state_.size()) - state_.size()) {
  for (size_t index = 0; index < state_.size(); ++index) {
    if (initial_state[index] != nullptr) state_[index] = *initial_state[index];
  }
}

void Iteration::Advance() {
  // A collected tensor takes room even if it shares its elements: in its list, and as a view when stacked.
  if (!collected_.empty()) charge_.Add(collected_.size() * (2 * sizeof(Tensor) + 2 * sizeof(TensorView)));
  for (size_t index = 0; index < collected_.size(); ++index)
    collected_[index].push_back(frame_->output(first_output_ + state_.size() + index).tensor());
  // In two steps, because an output may be another of the inputs.
  for (size_t index = 0; index < state_.size(); ++index)
    next_state_[index] = frame_->output(first_output_ + index);
  frame_->ReleaseOutputs();
  for (size_t index = 0; index < state_.size(); ++index) {
    state_[index].Release();
    std::swap(state_[index], next_state_[index]);
  }
}

Tensor Iteration::Stacked(size_t index, int64_t axis, bool reversed) const {
  const ValueInfo& declared = graph_.outputs[first_output_ + state_.size() + index];
  return WithPlace("scan output '" + declared.name + "'", [&] {
    if (steps_ > 0) return Stack(collected_[index], axis, reversed);
    Shape shape;
    for (const Dimension& dim : declared.shape.value_or(std::vector<Dimension>()))
      shape.push_back(dim.size.value_or(0));
    shape.insert(
        shape.begin() + static_cast<ptrdiff_t>(declared.shape ? NormalAxis(axis, shape.size() + 1) : 0), 0);
    return Tensor(declared.element_type != kUndefinedType ? declared.element_type : kFloat32, shape);
  });
}

Tensor Stack(const std::vector<Tensor>& tensors, int64_t axis, bool reversed) {
  std::vector<TensorView> parts(tensors.size());
  for (size_t index = 0; index < parts.size(); ++index)
    parts[index] = HostView(tensors[reversed ? parts.size() - 1 - index : index]);
  const size_t place = NormalAxis(axis, parts[0].rank + 1);
  const FixedShape shape = ops::JoinedShape(parts, place, true);
  Tensor stacked(parts[0].element_type, Shape(shape.dims, shape.dims + shape.rank));
  JoinInto(parts, place, true, stacked.view());
  return stacked;
}

}  // namespace opweave::runtime
