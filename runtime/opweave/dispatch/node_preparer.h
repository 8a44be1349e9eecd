// Turns nodes into functions on values.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "opweave/dispatch/dispatch_table.h"
#include "opweave/dispatch/spec_node.h"

namespace opweave::runtime {

/// Runs one node. An input that is left out is null, and `outputs` has a place for each of the node's. May be
/// called from several threads at once.
using ValueFunction = std::function<void(std::span<const Value* const> inputs, std::vector<Value>& outputs)>;

/// Prepares the nodes of one model, which share one kernel for each operator and opset.
class NodePreparer {
 public:
  explicit NodePreparer(KernelContext context) : context_(std::move(context)) {}

  const KernelContext& context() const { return context_; }

  PreparedStates& prepared_states() { return prepared_states_; }

  /// `constants` has the value of each input that is the same in every run, and otherwise null; it may be
  /// short. `disposable` has a bit for each that nothing else will read. Errors name the cause; callers add
  /// the node. The function holds a SpecNode if the operator has a spec.
  ValueFunction Prepare(const Node& node, int64_t opset, std::span<const Value* const> constants = {},
                        uint32_t disposable = 0);
  ValueFunction Prepare(const OperatorRow& row, const Node& node, int64_t opset,
                        std::span<const Value* const> constants = {}, uint32_t disposable = 0);

 private:
  KernelContext context_;
  PreparedStates prepared_states_;
  std::map<std::pair<const OperatorRow*, int64_t>, std::shared_ptr<const SpecNode::Kernel>> kernels_;
};

/// For callers that have only tensors.
NodeFunction OnTensors(ValueFunction function);

/// Makes one output of SequenceMap from what each run of its body gave for it.
using SequenceMapPackFn = std::function<Value(const std::vector<Tensor>& results)>;

/// The core runs the body of a SequenceMap, but needs this to offer the operator.
/// kernel::RegisterKernelFunctions() registers kernel::SequenceMap; a later call replaces that.
void RegisterSequenceMapPackFn(SequenceMapPackFn pack);

/// Empty if none is registered.
SequenceMapPackFn GetSequenceMapPackFn();

}  // namespace opweave::runtime
