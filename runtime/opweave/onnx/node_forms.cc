#include "opweave/onnx/node_forms.h"

#include <optional>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/dispatch/dispatch_table.h"

namespace opweave::runtime {
namespace {

std::optional<int64_t> TakeInteger(Node& node, const char* name) {
  const auto attribute = node.attributes.extract(name);
  if (attribute.empty()) return std::nullopt;
  const auto* number = std::get_if<int64_t>(&attribute.mapped());
  if (number == nullptr) Fail("attribute '", name, "' must be an int");
  return *number;
}

/// The axis of the first input at which the second starts; none if they line up at their ends.
std::optional<int64_t> TakeBroadcastAxis(Node& node, OlderBroadcast rule) {
  if (rule != OlderBroadcast::kByAttributes)
    return rule == OlderBroadcast::kByChannels ? std::optional<int64_t>(1) : std::nullopt;
  const std::optional<int64_t> axis = TakeInteger(node, "axis");
  return TakeInteger(node, "broadcast").value_or(0) != 0 ? axis : std::nullopt;
}

class FormRewriter {
 public:
  explicit FormRewriter(const std::map<std::string, int64_t>& opsets) : opsets_(opsets) {}

  bool HasOtherForms(const Graph& graph) const {
    for (const Node& node : graph.nodes) {
      if (RowWithOtherForm(node) != nullptr) return true;
      for (const auto& [name, subgraph] : SubgraphsOf(node)) {
        if (HasOtherForms(*subgraph)) return true;
      }
    }
    return false;
  }

  void Rewrite(Graph& graph) {
    for (Node& node : std::exchange(graph.nodes, {})) {
      for (auto& [name, value] : node.attributes) {
        if (const auto* subgraph = std::get_if<std::shared_ptr<const Graph>>(&value)) {
          Graph copy = **subgraph;
          Rewrite(copy);
          value = std::make_shared<const Graph>(std::move(copy));
        }
      }
      const OperatorRow* row = RowWithOtherForm(node);
      if (row == nullptr) {
        graph.nodes.push_back(std::move(node));
        continue;
      }
      WithPlace(NodeText(node), [&] {
        OpsetOf(node) < row->since ? Upgrade(node, *row, graph.nodes)
                                   : SplitByTensor(node, *row, graph.nodes);
      });
    }
  }

 private:
  /// 0 if the model imports none, which is reported later.
  int64_t OpsetOf(const Node& node) const {
    const auto imported = opsets_.find(CanonicalDomain(node.domain));
    return node.opset != 0 || imported == opsets_.end() ? node.opset : imported->second;
  }

  const OperatorRow* RowWithOtherForm(const Node& node) const {
    const int64_t opset = OpsetOf(node);
    if (const DispatchEntry* entry = KernelDispatchTable().Find(node.domain, node.op_type, opset)) {
      const OperatorRow* row = entry->row;
      const bool repeats =
          row != nullptr && row->node_forms.shared_inputs != 0 && node.inputs.size() > row->inputs.size();
      return repeats ? row : nullptr;
    }
    const DispatchEntry* next = KernelDispatchTable().FindNext(node.domain, node.op_type, opset);
    const int32_t since = next != nullptr && next->row != nullptr ? next->row->node_forms.older_since : 0;
    return since != 0 && opset >= since ? next->row : nullptr;
  }

  void Upgrade(Node node, const OperatorRow& row, std::vector<Node>& nodes) {
    node.opset = row.since;
    for (const char* name : row.node_forms.older_ignored_attributes) node.attributes.erase(name);
    const std::optional<int64_t> axis = TakeBroadcastAxis(node, row.node_forms.older_broadcast);
    if (axis && node.inputs.size() == 2) {
      const std::string aligned = Concat(node.inputs[1], "#aligned", ++alignments_);
      nodes.push_back({.op_type = "AlignAxes",
                       .domain = "ai.opweave",
                       .name = node.name,
                       .inputs = {std::exchange(node.inputs[1], aligned), node.inputs[0]},
                       .outputs = {aligned},
                       .attributes = {{"axis", *axis}},
                       .opset = 1});
    }
    nodes.push_back(std::move(node));
  }

  /// The node lists all the tensors of one operand, and then those of the next.
  static void SplitByTensor(const Node& node, const OperatorRow& row, std::vector<Node>& nodes) {
    const size_t shared = row.node_forms.shared_inputs;
    const size_t own = row.inputs.size() - shared;
    const size_t count = (node.inputs.size() - shared) / own;
    if (node.inputs.size() != shared + count * own || node.outputs.size() != count * row.outputs.size()) {
      Fail("after ", shared, " inputs it takes ", own, " inputs and ", row.outputs.size(),
           " outputs for each tensor, but has ", node.inputs.size() - shared, " and ", node.outputs.size());
    }
    for (size_t index = 0; index < count; ++index) {
      Node part{node.op_type, node.domain,     node.name, {node.inputs.begin(), node.inputs.begin() + shared},
                {},           node.attributes, node.opset};
      for (size_t input = 0; input < own; ++input)
        part.inputs.push_back(node.inputs[shared + input * count + index]);
      for (size_t output = 0; output < row.outputs.size(); ++output)
        part.outputs.push_back(node.outputs[output * count + index]);
      nodes.push_back(std::move(part));
    }
  }

  const std::map<std::string, int64_t>& opsets_;
  size_t alignments_ = 0;
};

}  // namespace

void RewriteNodeForms(Model& model) {
  FormRewriter rewriter(model.opsets);
  if (rewriter.HasOtherForms(model.graph)) rewriter.Rewrite(model.graph);
}

}  // namespace opweave::runtime
