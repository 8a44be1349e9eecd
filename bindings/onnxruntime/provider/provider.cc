#include "onnxruntime/provider/provider.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "onnxruntime/provider/group_kernel.h"
#include "onnxruntime/provider/partition.h"
#include "onnxruntime/session_threads.h"
#include "opweave/dispatch/library_loader.h"
#include "opweave/model/control_flow.h"
#include "opweave/platform/available_cpus.h"
#include "opweave/tuning/cache.h"

namespace opweave::ort {
namespace {

using namespace runtime;

KernelContext ContextFor(const ProviderOptions& options) {
  const uint32_t threads = options.threads != 0 ? options.threads : platform::AvailableCpus();
  return KernelContext({.executor = std::make_shared<SessionThreads>(threads)});
}

void RequireKnownOperators(const std::set<std::string>& names) {
  if (names.empty()) return;
  std::set<std::string> known;
  for (const DispatchEntry* entry : KernelDispatchTable().Entries()) known.insert(entry->name);
  for (const std::string& name : names) {
    if (!known.contains(name) && !IsControlFlow({name}))
      Fail("opweave's option 'exclude': there is no operator '", name, "'");
  }
}

/// `reasons` has an entry for each node that we cannot run.
std::vector<PartitionNode> Dependencies(const HostGraphReader& reader, const OrtGraph* graph,
                                        const HostNodes& nodes,
                                        const std::vector<std::optional<std::string>>& reasons) {
  std::unordered_map<std::string, PartitionNode::Input> results;
  std::vector<PartitionNode> dependencies(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    PartitionNode& node = dependencies[index];
    node.is_supported = !reasons[index];
    for (const OrtValueInfo* value : reader.Reads(nodes[index])) {
      if (const auto result = results.find(reader.Name(value)); result != results.end()) {
        node.inputs.push_back(result->second);
      } else if (!reader.IsConstant(value)) {
        node.reads_graph_input = true;
      }
    }
    for (const OrtValueInfo* value : reader.Outputs(nodes[index])) {
      if (value != nullptr)
        results[reader.Name(value)] = {index, !node.is_supported || IsPlainTensor(reader.Describe(value))};
    }
  }
  for (const OrtValueInfo* value : reader.Outputs(graph)) {
    if (const auto result = results.find(reader.Name(value));
        result != results.end() && !result->second.is_tensor)
      dependencies[result->second.producer].gives_graph_a_container = true;
  }
  return dependencies;
}

}  // namespace

Provider::Provider(Api api, ProviderOptions options, const OrtLogger* logger)
    : OrtEp{},
      api_(api),
      reader_(api),
      options_(std::move(options)),
      logger_(logger),
      context_(ContextFor(options_)),
      termination_(api) {
  for (const std::filesystem::path& library : options_.libraries) {
    WithPlace("opweave's option 'libraries'", [&] {
      if (Serves(OpenOperatorLibrary(library))) return;
      RedefineOperators(library);
      LoadTuningCache();
    });
  }
  RequireKnownOperators(options_.exclude);

  ort_version_supported = kProviderApiVersion;
  GetName = [](const OrtEp*) noexcept { return kProviderName; };
  GetCapability = Call<&Provider::Claim>;
  Compile = Call<&Provider::Prepare>;
  OnRunStart = Call<&Provider::StartRun>;
  OnRunEnd = Call<&Provider::EndRun>;
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** kernels, size_t count) noexcept {
    for (OrtNodeComputeInfo* kernel : std::span(kernels, count)) delete static_cast<GroupKernel*>(kernel);
  };
}

void Provider::Claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims) {
  NodeSupport support(api_, graph, options_, context_);
  const auto* parent = api_.Get<const OrtNode*>(&OrtApi::Graph_GetParentNode, graph);
  // The host asks about a subgraph before its node, which we can take only if nothing inside is fused yet.
  if (parent != nullptr && !support.ReasonToLeave(parent)) return;
  if (parent == nullptr) {
    for (const OrtValueInfo* input : reader_.Inputs(graph)) model_inputs_.insert(reader_.Name(input));
  }
  const HostNodes nodes = reader_.Nodes(graph);
  std::vector<std::optional<std::string>> reasons(nodes.size());
  std::ranges::transform(nodes, reasons.begin(),
                         [&](const OrtNode* node) { return support.ReasonToLeave(node); });

  const auto groups = Partition(Dependencies(reader_, graph, nodes, reasons));
  std::vector<bool> is_claimed(nodes.size());
  for (const std::vector<size_t>& group : groups) {
    HostNodes members;
    for (const size_t index : group) {
      members.push_back(nodes[index]);
      is_claimed[index] = true;
    }
    const OrtNodeFusionOptions fusion{.ort_version_supported = kProviderApiVersion,
                                      .drop_constant_initializers = true};
    api_.Check(
        api_->GetEpApi()->EpGraphSupportInfo_AddNodesToFuse(claims, members.data(), members.size(), &fusion));
    Log(Concat("claims a group of ", members.size(), ", from ", NodeText(reader_.Outline(members.front())),
               " to ", NodeText(reader_.Outline(members.back()))));
  }
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (is_claimed[index]) continue;
    Log(Concat("leaves ", NodeText(reader_.Outline(nodes[index])), ": ",
               reasons[index].value_or("a provider cannot hand on a sequence, a map or an optional")));
  }
  Log(Concat("claims ", std::ranges::count(is_claimed, true), " of the ", nodes.size(), " nodes of graph '",
             api_.Get<const char*>(&OrtApi::Graph_GetName, graph), "'"));
}

void Provider::Prepare(const OrtGraph** groups, const OrtNode** fused_nodes, size_t count,
                       OrtNodeComputeInfo** kernels, OrtNode** /*context_nodes*/) {
  for (size_t index = 0; index < count; ++index) {
    Model model = reader_.ImportGroup(groups[index], fused_nodes[index]);
    const bool is_nested = api_.Get<const OrtNode*>(&OrtApi::Graph_GetParentNode, groups[index]) != nullptr;
    for (ValueInfo& input : model.graph.inputs) {
      // The host checks the lengths of the model's inputs alone. Others are the exporter's, and often stale.
      if (input.shape && (is_nested || !model_inputs_.contains(input.name)))
        std::ranges::fill(*input.shape, Dimension());
    }
    kernels[index] = new GroupKernel(api_, std::move(model), context_, options_.rewrite);
  }
}

void Provider::Log(const std::string& message) const {
  api_.Check(api_->Logger_LogMessage(logger_, ORT_LOGGING_LEVEL_VERBOSE, ("opweave " + message).c_str(),
                                     "provider.cc", __LINE__, kProviderName));
}

}  // namespace opweave::ort
