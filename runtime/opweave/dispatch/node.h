#pragma once

#include <string>
#include <vector>

#include "opweave/base/attribute.h"

namespace opweave::runtime {

/// One use of an operator. An empty input or output name marks one that is left out.
struct Node {
  std::string op_type;
  std::string domain = {};
  std::string name = {};
  std::vector<std::string> inputs = {};
  std::vector<std::string> outputs = {};
  Attributes attributes = {};
};

/// How messages name a node: "node 'mask' (Where)", or by its first output if it has no name.
inline std::string NodeText(const Node& node) {
  if (!node.name.empty()) return "node '" + node.name + "' (" + node.op_type + ")";
  if (node.outputs.empty()) return "node (" + node.op_type + ")";
  return "node that computes '" + node.outputs[0] + "' (" + node.op_type + ")";
}

/// ONNX's own domain has two spellings; this gives the empty one.
inline std::string CanonicalDomain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

}  // namespace opweave::runtime
