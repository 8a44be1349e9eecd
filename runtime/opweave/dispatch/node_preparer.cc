#include "opweave/dispatch/node_preparer.h"

#include <algorithm>
#include <mutex>

#include "opweave/base/fork_safety.h"
#include "opweave/dispatch/operator_kernel.h"

namespace opweave::runtime {
namespace {

using Values = std::span<const Value* const>;

ValueFunction OnValues(NodeFunction function) {
  return [function = std::move(function)](Values inputs, std::vector<Value>& outputs) {
    std::vector<const Tensor*> tensors(inputs.size());
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (inputs[input] != nullptr && !inputs[input]->is_nothing()) tensors[input] = &inputs[input]->tensor();
    }
    std::vector<Tensor> results(outputs.size());
    function(tensors, results);
    std::move(results.begin(), results.end(), outputs.begin());
  };
}

struct SequenceMapPacker {
  ForkSafeMutex mutex;
  SequenceMapPackFn pack;
};

SequenceMapPacker& ThePacker() {
  // Never destroyed, like the dispatch table.
  static auto& packer = *new SequenceMapPacker;
  return packer;
}

}  // namespace

ValueFunction NodePreparer::Prepare(const Node& node, int64_t opset, Values constants, uint32_t disposable) {
  const DispatchEntry& entry = KernelDispatchTable().Require(node, opset);
  return entry.row != nullptr ? Prepare(*entry.row, node, opset, constants, disposable)
                              : OnValues(entry.prepare(node, opset, context_));
}

ValueFunction NodePreparer::Prepare(const OperatorRow& row, const Node& node, int64_t opset, Values constants,
                                    uint32_t disposable) {
  std::shared_ptr<const SpecNode::Kernel>& kernel = kernels_[{&row, opset}];
  if (!kernel)
    kernel =
        std::make_shared<SpecNode::Kernel>(SpecNode::Kernel{context_, BindOperator(row, context_, opset)});
  return SpecNode(kernel, node, opset, constants, disposable, prepared_states_);
}

NodeFunction OnTensors(ValueFunction function) {
  return [function = std::move(function)](std::span<const Tensor* const> inputs, std::span<Tensor> outputs) {
    std::vector<Value> values(inputs.size());
    std::vector<const Value*> given(inputs.size());
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (inputs[input] != nullptr) given[input] = &(values[input] = *inputs[input]);
    }
    std::vector<Value> results(outputs.size());
    function(given, results);
    for (size_t output = 0; output < outputs.size(); ++output)
      outputs[output] = results[output].is_nothing() ? Tensor() : results[output].tensor();
  };
}

void RegisterSequenceMapPackFn(SequenceMapPackFn pack) {
  const std::lock_guard lock(ThePacker().mutex);
  ThePacker().pack = std::move(pack);
}

SequenceMapPackFn GetSequenceMapPackFn() {
  const std::lock_guard lock(ThePacker().mutex);
  return ThePacker().pack;
}

}  // namespace opweave::runtime
