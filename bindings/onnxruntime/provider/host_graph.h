// Reads ONNX Runtime's graphs into ours. The host's objects last only for the call that hands them over.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "onnxruntime/api.h"
#include "opweave/onnx/model.h"

namespace opweave::ort {

using HostNodes = std::vector<const OrtNode*>;
/// Null stands for an operand that is left out.
using HostValues = std::vector<const OrtValueInfo*>;

class HostGraphReader {
 public:
  explicit HostGraphReader(Api api) : api_(api) {}

  /// In topological order.
  HostNodes Nodes(const OrtGraph* graph) const;
  HostValues Inputs(const OrtGraph* graph) const;
  HostValues Outputs(const OrtGraph* graph) const;
  std::map<std::string, int64_t> Opsets(const OrtGraph* graph) const;

  HostValues Inputs(const OrtNode* node) const;
  HostValues Outputs(const OrtNode* node) const;
  /// The outer values that its subgraphs use.
  HostValues Captures(const OrtNode* node) const;
  /// Its inputs and its captures, without those that are left out.
  HostValues Reads(const OrtNode* node) const;
  /// Each with the name of its attribute.
  std::vector<std::pair<const char*, const OrtGraph*>> Subgraphs(const OrtNode* node) const;

  std::string Name(const OrtValueInfo* value) const;
  bool IsConstant(const OrtValueInfo* value) const;
  /// Throws for a type that we do not have.
  runtime::ValueInfo Describe(const OrtValueInfo* value) const;

  /// The operator, the name and the operands.
  runtime::Node Outline(const OrtNode* node) const;
  /// Without subgraphs.
  runtime::Attributes Attributes(const OrtNode* node) const;

  /// The nodes that the host has fused into one, as a model with that node's inputs and outputs and with its
  /// own copy of their weights.
  runtime::Model ImportGroup(const OrtGraph* group, const OrtNode* fused) const;

 private:
  runtime::Attribute ReadAttribute(const OrtOpAttr* attribute, OrtOpAttrType type) const;
  runtime::Tensor CopyInitializer(const OrtValueInfo* value) const;
  runtime::Node ImportNode(const OrtNode* node) const;
  runtime::Graph ImportSubgraph(const OrtGraph* graph) const;

  Api api_;
};

}  // namespace opweave::ort
