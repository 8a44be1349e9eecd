// A graph that is ready to run.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "opweave/graph/schedule.h"
#include "opweave/model/load_allowance.h"
#include "opweave/model/passes.h"
#include "opweave/model/spares.h"

namespace opweave::runtime {

class Frame;
class Program;

/// What the graphs of one model are prepared with.
struct Preparation {
  /// Throws if the model imports none for the node's domain.
  int64_t OpsetOf(const Node& node) const;

  const std::map<std::string, int64_t>& opsets;
  NodePreparer nodes;
  bool fuse = false;
  LoadAllowance allowance = {};
  /// The initializers of subgraphs, which each takes as it is prepared.
  std::map<const Graph*, std::map<std::string, Tensor>> weights = {};
  /// Prepared states know a constant by its address, so those of a dead node's subgraphs must outlive the
  /// load.
  std::vector<std::shared_ptr<const Program>> subgraphs = {};
};

/// Immutable, so that threads can share it. It refers to its graph, which must outlive it.
class Program {
 public:
  using Values = std::span<const Value* const>;
  using Initializers = std::map<std::string, Tensor>;

  /// `captured` has an entry for each of the schedule's captures: its value if that is constant, or null.
  /// Each of `initializers` is let go of as soon as it has been folded or packed.
  Program(const Graph& graph, Initializers initializers, Schedule schedule, Values captured,
          Preparation& preparation);
  ~Program();

  const Graph& graph() const { return *graph_; }
  const std::vector<Instruction>& instructions() const { return list_.instructions; }
  const std::vector<Value>& constants() const { return constants_; }  ///< By slot; nothing elsewhere.
  const std::vector<size_t>& input_slots() const { return input_slots_; }
  const std::vector<size_t>& output_slots() const { return list_.output_slots; }
  size_t input_slot(size_t input) const { return input_slots_[input]; }
  size_t output_slot(size_t output) const { return list_.output_slots[output]; }
  size_t capture_slot(size_t capture) const { return capture_slots_[capture]; }
  size_t capture_count() const { return capture_slots_.size(); }
  /// The slot whose elements this one has under another shape, or Schedule::kAbsent.
  size_t ReshapedFrom(size_t slot) const { return reshaped_from_[slot]; }
  bool ReadsCapture(size_t capture) const { return is_read_[capture_slots_[capture]]; }

  /// A frame for the caller alone, with no input bound.
  Spares<Frame>::Lease LeaseFrame(Values captured) const;

 private:
  void Add(Schedule::Step step, Strides strides, std::vector<const Value*>& known, Preparation& preparation);

  /// A bit for each of the first inputs that is a constant of this graph, which only this step still needs.
  uint32_t DisposableConstants(const Schedule::Step& step) const;
  /// An input that has an initializer is no constant, but it is seldom fed.
  void PrepackDefaults(Instruction& instruction, std::vector<const Value*> constants,
                       Preparation& preparation) const;
  void FindReshapeSources();
  /// Runs a node now if all its inputs are constant, and makes its outputs constants too.
  bool TryFold(const Instruction& instruction, Values constants, std::vector<const Value*>& known,
               LoadAllowance& allowance);
  void MarkRead(const std::vector<size_t>& slots);
  void DropIfUnread(size_t slot, Preparation& preparation);

  const Graph* graph_;
  bool is_subgraph_;
  std::vector<Value> constants_;
  std::vector<bool> is_read_;
  std::vector<size_t> input_slots_;
  std::vector<size_t> capture_slots_;
  std::vector<size_t> reshaped_from_;
  InstructionList list_;
  mutable Spares<Frame> frames_;
};

}  // namespace opweave::runtime
