// A graph that is ready to run.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "opweave/dispatch/node_preparer.h"
#include "opweave/model/schedule.h"

namespace opweave::runtime {

/// How long one node took in one run. The time of a subgraph counts toward its node.
struct NodeTime {
  const Node* node;
  double seconds;
  std::vector<Shape> output_shapes;  ///< Of the outputs that are tensors.
  std::string path;                  ///< For attention, the path that it took and why.
};

/// What the graphs of one model are prepared with.
struct Preparation {
  /// Throws if the model imports none for the node's domain.
  int64_t OpsetOf(const Node& node) const;

  const std::map<std::string, int64_t>& opsets;
  NodePreparer nodes;
};

/// Immutable, so that threads can share it. It refers to its graph, which must outlive it.
class Program {
 public:
  using Values = std::span<const Value* const>;

  struct Instruction {
    const Node* node;
    ValueFunction run;
    std::vector<size_t> inputs;
    std::vector<size_t> outputs;
    std::vector<size_t> released;
  };

  /// `captured` has an entry for each of the schedule's captures: its value if that is constant, or null.
  Program(const Graph& graph, Schedule schedule, Values captured, Preparation& preparation);

  const Graph& graph() const { return *graph_; }
  const std::vector<Instruction>& instructions() const { return instructions_; }
  size_t input_slot(size_t input) const { return input_slots_[input]; }
  size_t output_slot(size_t output) const { return output_slots_[output]; }
  size_t capture_count() const { return capture_slots_.size(); }

  /// The values of one run at a time. What is bound to it must outlive the runs.
  class Frame {
   public:
    Frame(const Program& program, Values captured);

    /// An input that has an initializer need not be bound.
    void Bind(size_t input, const Value& value) { values_[program_.input_slots_[input]] = &value; }
    bool IsBound(size_t input) const { return values_[program_.input_slots_[input]] != nullptr; }

    /// By slot: before a run, the constants and what is bound.
    const std::vector<const Value*>& values() const { return values_; }

    void Run(std::vector<NodeTime>* profile = nullptr);

    /// Valid until the next run.
    const Value& output(size_t index) const { return *values_[program_.output_slots_[index]]; }

    /// Whether this run made the output, rather than passing on an input or a constant.
    bool Computed(size_t index) const { return &output(index) == &computed_[program_.output_slots_[index]]; }

   private:
    const Program& program_;
    std::vector<const Value*> values_;  ///< By slot.
    std::vector<Value> computed_;
    std::vector<const Value*> arguments_;
    std::vector<Value> results_;
  };

 private:
  void Add(Schedule::Step step, std::vector<const Value*>& known, Preparation& preparation);

  /// Runs a node now if all its inputs are constant, and makes its outputs constants too.
  bool TryFold(const SpecNode& node, const Schedule::Step& step, Values constants,
               std::vector<const Value*>& known);
  void DropUnreadConstants();

  const Graph* graph_;
  bool is_subgraph_;
  std::vector<Value> constants_;  ///< By slot; nothing elsewhere.
  std::vector<size_t> input_slots_;
  std::vector<size_t> capture_slots_;
  std::vector<size_t> output_slots_;
  std::vector<Instruction> instructions_;
};

/// Throws, naming them all, if the graph or a subgraph has operators that cannot be run.
void RequireKernels(const Graph& graph, const Preparation& preparation);

}  // namespace opweave::runtime
