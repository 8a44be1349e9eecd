// What the operators that run a body again and again have in common.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/model/control_flow.h"

namespace opweave::runtime {

void CheckAttributeNames(const Node& node, std::initializer_list<std::string_view> allowed);

/// Throws unless the node has this subgraph, with that many inputs and at least that many outputs.
Body RequireBody(const Bodies& bodies, const std::string& name, size_t inputs, size_t outputs);

/// Carries the state of a body from one run to the next, and collects its other outputs.
class Iteration {
 public:
  /// The state is the body's inputs from `first_input` on and its outputs from `first_output` on. Of the
  /// outputs from there, the first `used_outputs` are wanted.
  Iteration(const Body& body, Program::Values node_inputs, Program::Values initial_state, size_t first_input,
            size_t first_output, size_t used_outputs);

  /// The caller binds the inputs that are not state.
  Frame& frame() { return *frame_; }

  /// Runs the body once. `inspect` sees its outputs before the state moves on.
  template <class Inspect>
  void Step(const Inspect& inspect) {
    // A body may have no node.
    Interruption::Check();
    try {
      for (size_t index = 0; index < state_.size(); ++index)
        frame_->Lend(first_input_ + index, state_[index]);
      frame_->Run();
      inspect();
      Advance();
    } catch (const Error& error) {
      Fail("iteration ", steps_, ": ", error.what());
    }
    ++steps_;
  }

  const Value& state(size_t index) const { return state_[index]; }
  const std::vector<Tensor>& collected(size_t index) const { return collected_[index]; }

  /// What was collected, along a new axis. After no run at all, the shape is the one that the body declares.
  Tensor Stacked(size_t index, int64_t axis, bool reversed) const;

 private:
  void Advance();

  const Graph& graph_;
  Spares<Frame>::Lease frame_;
  size_t first_input_;
  size_t first_output_;
  std::vector<Value> state_;
  std::vector<Value> next_state_;
  std::vector<std::vector<Tensor>> collected_;
  MemoryBudget::Charge charge_;
  int64_t steps_ = 0;
};

/// Tensors of one type and shape, of which there is at least one, along a new axis.
Tensor Stack(const std::vector<Tensor>& tensors, int64_t axis, bool reversed = false);

}  // namespace opweave::runtime
