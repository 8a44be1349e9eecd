#include "opweave/model/functions.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/dispatch/dispatch_table.h"

namespace opweave::runtime {
namespace {

using GraphPointer = std::shared_ptr<const Graph>;

/// Rewrites a function's nodes for one call.
class CallSite {
 public:
  /// `prefix` sets the function's own values apart from all others.
  CallSite(const Function& function, const Node& call, std::string prefix)
      : function_(function), call_(call), prefix_(std::move(prefix)) {
    if (call.inputs.size() > function.inputs.size() || call.outputs.size() > function.outputs.size()) {
      Fail("the function has ", function.inputs.size(), " inputs and ", function.outputs.size(),
           " outputs, not ", call.inputs.size(), " and ", call.outputs.size());
    }
    for (size_t input = 0; input < function.inputs.size(); ++input)
      names_[function.inputs[input]] = input < call.inputs.size() ? call.inputs[input] : "";
  }

  std::vector<Node> Body() {
    std::vector<Node> nodes;
    for (size_t output = 0; output < call_.outputs.size(); ++output) {
      if (call_.outputs[output].empty()) continue;
      // An output that is an input, or an earlier output, has a name already.
      const auto [named, is_new] = names_.emplace(function_.outputs[output], call_.outputs[output]);
      if (!is_new)
        nodes.push_back({.op_type = "Identity",
                         .inputs = {named->second},
                         .outputs = {call_.outputs[output]},
                         .opset = 16});
    }
    for (const Node& node : function_.nodes) nodes.push_back(Rewritten(node, names_));
    return nodes;
  }

 private:
  using Names = std::unordered_map<std::string, std::string>;

  std::string Renamed(const std::string& name, const Names& names) const {
    const auto found = names.find(name);
    return found != names.end() ? found->second : (name.empty() ? name : prefix_ + name);
  }

  Node Rewritten(Node node, const Names& names) const {
    for (auto* operands : {&node.inputs, &node.outputs}) {
      for (std::string& name : *operands) name = Renamed(name, names);
    }
    if (!node.name.empty() || !call_.name.empty())
      node.name = (call_.name.empty() ? call_.op_type : call_.name) + "/" +
                  (node.name.empty() ? node.op_type : node.name);
    if (const auto opset = function_.opsets.find(node.domain); opset != function_.opsets.end())
      node.opset = opset->second;
    for (auto& [name, value] : node.attributes) {
      if (const auto* graph = std::get_if<GraphPointer>(&value)) value = Rewritten(**graph, names);
    }
    for (const auto& [name, parameter] : std::exchange(node.attribute_references, {})) {
      const Attributes& source = call_.attributes.contains(parameter) ? call_.attributes : function_.defaults;
      if (const auto found = source.find(parameter); found != source.end())
        node.attributes[name] = found->second;
    }
    return node;
  }

  GraphPointer Rewritten(const Graph& graph, Names names) const {
    // What a subgraph defines hides the function's parameters.
    for (const ValueInfo& input : graph.inputs) names.erase(input.name);
    for (const auto& [name, tensor] : graph.initializers) names.erase(name);
    for (const Node& node : graph.nodes) {
      for (const std::string& name : node.outputs) names.erase(name);
    }
    Graph copy{graph.inputs, graph.outputs, {}, {}};
    for (auto* values : {&copy.inputs, &copy.outputs}) {
      for (ValueInfo& value : *values) value.name = Renamed(value.name, names);
    }
    for (const auto& [name, tensor] : graph.initializers)
      copy.initializers.emplace(Renamed(name, names), tensor);
    for (const Node& node : graph.nodes) copy.nodes.push_back(Rewritten(node, names));
    return std::make_shared<Graph>(std::move(copy));
  }

  const Function& function_;
  const Node& call_;
  std::string prefix_;
  Names names_;
};

class Inliner {
 public:
  explicit Inliner(const Model& model) : model_(model) {
    for (const Function& function : model.functions) {
      if (!functions_.emplace(Key(function.domain, function.name, function.overload), &function).second)
        Fail("function '", function.name, "' is defined twice");
    }
  }

  void Expand(std::vector<Node> nodes, std::vector<Node>& expanded, size_t depth) {
    if (depth > kMaxGraphNesting) Fail("functions and subgraphs are nested over ", kMaxGraphNesting, " deep");
    for (Node& node : nodes) {
      if (!active_.empty() && ++inlined_nodes_ > kMaxInlinedNodes)
        Fail("the functions expand to over ", kMaxInlinedNodes, " nodes");
      if (const Function* function = CalledBy(node)) {
        WithPlace(NodeText(node), [&] { ExpandCall(*function, node, expanded, depth); });
        continue;
      }
      for (auto& [name, value] : node.attributes) {
        if (const auto* graph = std::get_if<GraphPointer>(&value)) {
          Graph copy = **graph;
          Expand(std::exchange(copy.nodes, {}), copy.nodes, depth + 1);
          value = std::make_shared<const Graph>(std::move(copy));
        }
      }
      expanded.push_back(std::move(node));
    }
  }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;

  const Function* CalledBy(const Node& node) const {
    const auto found = functions_.find(Key(node.domain, node.op_type, node.overload));
    if (found == functions_.end()) return nullptr;
    const auto opset = model_.opsets.find(node.domain);
    const bool has_kernel = node.overload.empty() && opset != model_.opsets.end() &&
                            KernelDispatchTable().Find(node.domain, node.op_type, opset->second) != nullptr;
    return has_kernel ? nullptr : found->second;
  }

  void ExpandCall(const Function& function, const Node& call, std::vector<Node>& expanded, size_t depth) {
    if (std::find(active_.begin(), active_.end(), &function) != active_.end())
      Fail("function '", function.name, "' is recursive");
    active_.push_back(&function);
    Expand(CallSite(function, call, function.name + "#" + std::to_string(++calls_) + "/").Body(), expanded,
           depth + 1);
    active_.pop_back();
  }

  const Model& model_;
  std::map<Key, const Function*> functions_;
  std::vector<const Function*> active_;
  size_t calls_ = 0;
  size_t inlined_nodes_ = 0;
};

}  // namespace

void InlineFunctions(Model& model) {
  if (model.functions.empty()) return;
  Inliner(model).Expand(std::exchange(model.graph.nodes, {}), model.graph.nodes, 0);
}

}  // namespace opweave::runtime
