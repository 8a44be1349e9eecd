#include "opweave/onnx/functions.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/dispatch/dispatch_table.h"

namespace opweave::runtime {
namespace {

using GraphPointer = std::shared_ptr<const Graph>;

/// Rewrites a function's nodes for one call.
class CallSite {
 public:
  /// `prefix` sets the function's own values apart from all others. `count` sees each node that is made.
  CallSite(const Function& function, const Node& call, std::string prefix,
           std::function<void(const Node&)> count)
      : function_(function), call_(call), prefix_(std::move(prefix)), count_(std::move(count)) {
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
        Count(node.attributes[name] = found->second);
    }
    count_(node);
    return node;
  }

  /// A graph that is passed as an attribute is shared here, but is prepared again for each use.
  void Count(const Attribute& value, size_t depth = 0) const {
    const auto* graph = std::get_if<GraphPointer>(&value);
    if (graph == nullptr) return;
    if (depth > Limits::kLargestNesting)
      Fail("a graph attribute is nested over ", Limits::kLargestNesting, " levels");
    for (const Node& node : (*graph)->nodes) {
      count_(node);
      for (const auto& [name, inner] : node.attributes) Count(inner, depth + 1);
    }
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
  std::function<void(const Node&)> count_;
  Names names_;
};

/// What a node counts for against the limit: once, and again for each KiB that a copy of it takes.
size_t WeightOf(const Node& node) {
  constexpr size_t kEntryBytes = 64;
  const auto bytes_of = []<class T>(const T& value) -> size_t {
    if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      size_t total = 0;
      for (const std::string& text : value) total += sizeof(std::string) + text.size();
      return total;
    } else if constexpr (std::ranges::range<T>) {
      return value.size() * sizeof(value[0]);
    } else {
      return 0;
    }
  };
  size_t bytes = bytes_of(node.op_type) + bytes_of(node.domain) + bytes_of(node.overload) +
                 bytes_of(node.name) + bytes_of(node.inputs) + bytes_of(node.outputs);
  for (const auto& [name, value] : node.attributes)
    bytes += kEntryBytes + name.size() + std::visit(bytes_of, value);
  for (const auto& [role, graph] : SubgraphsOf(node)) {
    for (const auto* values : {&graph->inputs, &graph->outputs}) {
      for (const ValueInfo& value : *values) bytes += kEntryBytes + value.name.size();
    }
    for (const auto& [name, tensor] : graph->initializers) bytes += kEntryBytes + name.size();
  }
  return 1 + bytes / 1024;
}

class Inliner {
 public:
  Inliner(const Model& model, const Limits& limits) : model_(model), limits_(limits) {
    for (const Function& function : model.functions) {
      if (!functions_.emplace(Key(function.domain, function.name, function.overload), &function).second)
        Fail("function '", function.name, "' is defined twice");
    }
  }

  /// How many nodes the calls among these expand to, at least. It copies nothing, so a refusal is quick.
  size_t Measure(const std::vector<Node>& nodes, size_t depth) {
    RequireDepth(depth);
    size_t total = 0;
    for (const Node& node : nodes) {
      if (!active_.empty()) total += WeightOf(node);
      const Function* function = CalledBy(node);
      const auto subgraphs = SubgraphsOf(node);
      if (function == nullptr && subgraphs.empty()) continue;
      WithPlace(NodeText(node), [&] {
        if (function != nullptr) total += SizeOf(*function, depth);
        for (const auto& [name, graph] : subgraphs) total += Measure(graph->nodes, depth + 1);
        RequireSize(total);
      });
    }
    return total;
  }

  /// Checks the limits again, since Measure sees neither prefixed names nor graphs passed as attributes.
  void Expand(std::vector<Node> nodes, std::vector<Node>& expanded, size_t depth) {
    RequireDepth(depth);
    for (Node& node : nodes) {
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
    const DispatchEntry* entry = node.overload.empty() && opset != model_.opsets.end()
                                     ? KernelDispatchTable().Find(node.domain, node.op_type, opset->second)
                                     : nullptr;
    const bool has_kernel = entry != nullptr && entry->origin != Origin::kLaterRelease;
    return has_kernel ? nullptr : found->second;
  }

  void RequireDepth(size_t depth) const {
    if (depth > limits_.nesting)
      Fail("subgraphs and functions are nested over the limit of ", limits_.nesting, " levels");
  }

  void RequireSize(size_t nodes) const {
    // A quarter of the range leaves room for the sums.
    if (nodes > std::min(limits_.inlined_nodes, SIZE_MAX / 4))
      Fail("the functions expand to over the limit of ", limits_.inlined_nodes, " nodes");
  }

  void Enter(const Function& function) {
    if (std::find(active_.begin(), active_.end(), &function) != active_.end())
      Fail("function '", function.name, "' is recursive");
    active_.push_back(&function);
  }

  size_t SizeOf(const Function& function, size_t depth) {
    if (const auto known = sizes_.find(&function); known != sizes_.end()) return known->second;
    Enter(function);
    const size_t size = Measure(function.nodes, depth + 1);
    active_.pop_back();
    return sizes_[&function] = size;
  }

  void ExpandCall(const Function& function, const Node& call, std::vector<Node>& expanded, size_t depth) {
    Interruption::Check();
    Enter(function);
    CallSite site(function, call, function.name + "#" + std::to_string(++calls_) + "/",
                  [this](const Node& node) { RequireSize(inlined_nodes_ += WeightOf(node)); });
    Expand(site.Body(), expanded, depth + 1);
    active_.pop_back();
  }

  const Model& model_;
  const Limits& limits_;
  std::map<const Function*, size_t> sizes_;
  std::map<Key, const Function*> functions_;
  std::vector<const Function*> active_;
  size_t calls_ = 0;
  size_t inlined_nodes_ = 0;
};

}  // namespace

void InlineFunctions(Model& model, const Limits& limits) {
  Inliner inliner(model, limits);
  inliner.Measure(model.graph.nodes, 0);
  if (!model.functions.empty()) inliner.Expand(std::exchange(model.graph.nodes, {}), model.graph.nodes, 0);
}

}  // namespace opweave::runtime
