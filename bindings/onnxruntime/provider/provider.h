#pragma once

#include <set>
#include <string>

#include "onnxruntime/provider/node_support.h"
#include "onnxruntime/provider/termination.h"

namespace opweave::ort {

inline constexpr const char* kProviderName = "OpweaveExecutionProvider";

/// The provider of one session: it claims groups of nodes, and prepares each as a model of ours.
class Provider final : public OrtEp {
 public:
  /// Loads the libraries that the options name. The logger outlives the provider.
  Provider(Api api, ProviderOptions options, const OrtLogger* logger);

 private:
  /// Adapts a member to the C interface, which no exception may cross.
  template <auto kMember, class... Arguments>
  static OrtStatus* Call(OrtEp* self, Arguments... arguments) noexcept {
    auto& provider = *static_cast<Provider*>(self);
    return provider.api_.StatusOf([&] { (provider.*kMember)(arguments...); });
  }

  void Claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims);
  void Prepare(const OrtGraph** groups, const OrtNode** fused_nodes, size_t count,
               OrtNodeComputeInfo** kernels, OrtNode** context_nodes);
  void StartRun(const OrtRunOptions* options) { termination_.Watch(options); }
  void EndRun(const OrtRunOptions* /*options*/, bool /*synchronises*/) { termination_.Watch(nullptr); }
  void Log(const std::string& message) const;

  Api api_;
  HostGraphReader reader_;
  ProviderOptions options_;
  const OrtLogger* logger_;
  runtime::KernelContext context_;
  TerminationFlag termination_;
  /// The inputs of the model, whose declared shapes the host checks.
  std::set<std::string> model_inputs_;
};

}  // namespace opweave::ort
