#pragma once

#include <optional>
#include <string>

#include "onnxruntime/provider/host_graph.h"
#include "onnxruntime/provider/options.h"
#include "opweave/dispatch/node_preparer.h"

namespace opweave::ort {

/// Tells which of a graph's nodes we can run, by the checks that loading a model makes.
class NodeSupport {
 public:
  NodeSupport(Api api, const OrtGraph* graph, const ProviderOptions& options,
              const runtime::KernelContext& context)
      : api_(api), reader_(api), opsets_(reader_.Opsets(graph)), options_(options), preparer_(context) {}

  /// Why the node is left to another provider; nothing if we can run it and every node of its subgraphs.
  std::optional<std::string> ReasonToLeave(const OrtNode* node);

 private:
  /// Throws the reason.
  void Require(const OrtNode* host_node);
  void RequireKernel(const runtime::Node& node, const std::map<std::string, runtime::ValueInfo>& operands);

  Api api_;
  HostGraphReader reader_;
  std::map<std::string, int64_t> opsets_;
  const ProviderOptions& options_;
  runtime::NodePreparer preparer_;
};

/// ONNX Runtime lets a provider make no other kind of output.
inline bool IsPlainTensor(const runtime::ValueInfo& value) {
  return !value.is_sequence && !value.is_optional && value.key_type == runtime::kUndefinedType;
}

}  // namespace opweave::ort
