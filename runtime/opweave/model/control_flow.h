// The operators that run subgraphs: If, Loop, Scan and SequenceMap.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "opweave/model/frame.h"

namespace opweave::runtime {

/// A subgraph of a node.
struct Body {
  /// The outer values that it sees, which follow the node's own inputs.
  Program::Values Captured(Program::Values inputs) const {
    return inputs.subspan(first_capture, program->capture_count());
  }
  Spares<Frame>::Lease LeaseFrame(Program::Values inputs) const {
    return program->LeaseFrame(Captured(inputs));
  }

  const Graph& graph() const { return program->graph(); }

  std::shared_ptr<const Program> program;
  size_t first_capture;
};

/// By the name of their attribute.
using Bodies = std::map<std::string, Body>;

bool IsControlFlow(const Node& node);

/// Errors name the cause; callers add the node.
ValueFunction PrepareControlFlow(const Node& node, int64_t opset, const Bodies& bodies);

}  // namespace opweave::runtime
