// Builds small models in C++.
#pragma once

#include "opweave/core.h"
#include "opweave/registration.h"

namespace opweave::testing {

using namespace runtime;

inline Node MakeNode(std::string op_type, std::vector<std::string> inputs, std::vector<std::string> outputs,
                     Attributes attributes = {}) {
  return {std::move(op_type), "", "", std::move(inputs), std::move(outputs), std::move(attributes)};
}

inline Graph MakeGraph(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
                       std::vector<Node> nodes) {
  Graph graph{{}, {}, {}, std::move(nodes)};
  for (const std::string& name : inputs) graph.inputs.push_back({name});
  for (const std::string& name : outputs) graph.outputs.push_back({name});
  return graph;
}

inline Attribute Subgraph(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
                          std::vector<Node> nodes) {
  return std::make_shared<const Graph>(MakeGraph(inputs, outputs, std::move(nodes)));
}

inline RuntimeSession SessionOf(Graph graph, std::vector<Function> functions = {}, int64_t opset = 21) {
  kernel::RegisterKernelFunctions();
  return RuntimeSession({{{"", opset}, {"local", 1}}, std::move(graph), std::move(functions)});
}

inline Tensor Integers(Shape shape, std::initializer_list<int64_t> values) {
  return Tensor::From<int64_t>(std::move(shape), values);
}

}  // namespace opweave::testing
