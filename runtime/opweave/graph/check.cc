#include "opweave/graph/check.h"

#include <stdexcept>
#include <unordered_set>

#include "opweave/base/error.h"

namespace opweave::graph {
namespace {

class Checker {
 public:
  explicit Checker(std::string_view pass) : pass_(pass) {}

  void Check(const Graph& graph) {
    for (const Value& value : graph.values) {
      if (value.is_input || value.has_initializer()) visible_.insert(&value);
      for (const Use& use : value.uses)
        Require(!use.node->is_removed && use.node->input(use.input) == &value, value, "has a stale use");
    }
    for (const Node& node : graph.nodes) {
      if (!node.is_removed) Check(node);
    }
    for (const Port& output : graph.outputs)
      Require(visible_.contains(output.value), *output.value, "is an output that nothing computes");
    for (const Value& value : graph.values) visible_.erase(&value);
  }

 private:
  void Check(const Node& node) {
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      const Value* value = node.inputs[input];
      if (value == nullptr) continue;
      Require(visible_.contains(value), *value, "is read before it is computed");
      const size_t place = node.use_places[input];
      Require(
          place < value->uses.size() && value->uses[place].node == &node && value->uses[place].input == input,
          *value, "lacks a use");
    }
    for (const auto& [name, body] : node.bodies) Check(*body);
    for (const Value* output : node.outputs) {
      if (output != nullptr)
        Require(output->producer == &node && visible_.insert(output).second, *output, "is computed twice");
    }
  }

  void Require(bool holds, const Value& value, const char* fault) const {
    if (!holds) throw std::logic_error(Concat("after the pass ", pass_, ", '", value.name, "' ", fault));
  }

  std::string_view pass_;
  std::unordered_set<const Value*> visible_;
};

}  // namespace

void CheckGraph(const Graph& graph, std::string_view after_pass) { Checker(after_pass).Check(graph); }

}  // namespace opweave::graph
