// The values of a program's runs, one run at a time.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "opweave/model/profiler.h"
#include "opweave/model/program.h"
#include "opweave/model/signature.h"

namespace opweave::runtime {

class GroupRunner;
class RowRunner;

/// A later run reuses the storage of an earlier one, its plans, and the results of its shape arithmetic.
class Frame {
 public:
  explicit Frame(const Program& program);
  ~Frame();
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  /// Unbinds the inputs. What is captured or bound must outlive the runs.
  void Reset(Program::Values captured);

  /// An input that has an initializer need not be bound.
  void Bind(size_t input, const Value& value) { values_[program_.input_slot(input)] = &value; }
  /// The same for a value that the next run may use up, and so update in place.
  void Lend(size_t input, Value& value);
  /// Asks the next run to compute an output in the caller's memory, if it can. ReleaseOutputs undoes it.
  void Direct(size_t output, const Destination& destination);
  bool IsBound(size_t input) const { return values_[program_.input_slot(input)] != nullptr; }

  /// By slot: before a run, the constants and what is bound.
  const std::vector<const Value*>& values() const { return values_; }
  const Value& value(size_t slot) const { return *values_[slot]; }

  void Run(std::vector<NodeTime>* profile = nullptr);

  /// Valid until ReleaseOutputs, which must follow each run.
  const Value& output(size_t index) const { return value(program_.output_slot(index)); }
  void ReleaseOutputs() {
    Release(program_.output_slots());
    destinations_.clear();
  }

  /// Whether this run made the value, and no later run needs it.
  bool Owns(size_t slot) const { return states_[slot] == State::kOwned; }

  // For the parts of a group.

  /// `arguments` is scratch space.
  void RunNode(const Instruction& instruction, NodeOptions options, std::vector<const Value*>& arguments);
  void RunNode(const Instruction& instruction, const NodeOptions& options) {
    RunNode(instruction, options, arguments_);
  }
  Tensor& NewTensor(size_t slot);
  const Destination* DestinationOf(size_t slot) const {
    return destinations_.empty() ? nullptr : destinations_[slot];
  }
  void Release(const std::vector<size_t>& slots);

 private:
  enum class State : uint8_t {
    kUnowned,  ///< A constant, an input, or released.
    kOwned,
    kKept,       ///< Computed in this run, and kept for the next.
    kUnchanged,  ///< Kept from an earlier run.
  };

  const Destination* const* DestinationsOf(const Instruction& instruction);
  const SpecNode& SpecOf(const Instruction& instruction) const;
  void RunOrRepeat(const Instruction& instruction, Signature& shapes);

  const Program& program_;
  std::vector<const Value*> values_;  ///< By slot, as are the next two.
  std::vector<Value*> computed_;
  std::vector<State> states_;
  std::vector<std::vector<Value>> results_;           ///< By node.
  std::vector<std::unique_ptr<GroupRunner>> groups_;  ///< By instruction, as are the next two.
  std::vector<std::unique_ptr<RowRunner>> row_passes_;
  std::vector<Signature> shapes_;
  std::vector<const Value*> arguments_;
  std::vector<const Destination*> destinations_;  ///< By slot; empty if there are none.
  std::vector<std::vector<const Destination*>> node_destinations_;
};

}  // namespace opweave::runtime
