#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "opweave/model/instruction.h"

namespace opweave::runtime {

class Frame;

/// How long one node took in one run, with those that were fused into it. The time of a subgraph counts
/// toward its node.
struct NodeTime {
  const Node* node;
  double seconds;
  std::vector<Shape> output_shapes;     ///< Of the last node's outputs that are tensors.
  std::string path;                     ///< For attention, the path that it took and why.
  std::vector<const Node*> fused = {};  ///< The further nodes that ran in the same pass.
};

class Profiler {
 public:
  /// With null, it does nothing.
  explicit Profiler(std::vector<NodeTime>* times);

  bool is_on() const { return times_ != nullptr; }

  /// Gives these nodes the time since the last record.
  void Record(const Frame& frame, const std::vector<const Instruction*>& nodes);
  void Record(const Frame& frame, const Instruction& node) {
    if (is_on()) Record(frame, std::vector{&node});
  }

 private:
  void Restart();

  std::vector<NodeTime>* times_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace opweave::runtime
