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
  int64_t opset = 0;          ///< Set if it is not the model's, as in the body of a function.
  std::string overload = {};  ///< Chooses among a model's functions of one name.
  /// In the body of a function: the attributes that take their value from one of the function's.
  std::map<std::string, std::string> attribute_references = {};
};

/// How messages name a node: "node 'mask' (Where)", or by its first output if it has no name.
inline std::string NodeText(const Node& node) {
  if (!node.name.empty()) return "node '" + node.name + "' (" + node.op_type + ")";
  if (node.outputs.empty()) return "node (" + node.op_type + ")";
  return "node that computes '" + node.outputs[0] + "' (" + node.op_type + ")";
}

/// ONNX leaves names that begin with two underscores to tools, and operators ignore them.
inline bool IsPrivateAttribute(std::string_view name) { return name.starts_with("__"); }

/// ONNX's own domain has two spellings; this gives the empty one.
inline std::string CanonicalDomain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

/// The spelling for messages.
inline std::string DomainText(const std::string& domain) { return domain.empty() ? "ai.onnx" : domain; }

}  // namespace opweave::runtime
