#pragma once

#include <string>
#include <vector>

#include "opweave/model/session.h"
#include "opweave/passes/passes.h"

namespace opweave::runtime {

/// What a session makes of a model.
struct Explanation {
  std::string graph;  ///< After the passes, with types and shapes.
  std::vector<passes::Note> notes;
  /// The main graph's nodes that may share passes over memory, each as its first output and its operator.
  std::vector<std::vector<std::string>> groups;
  std::string onnx;  ///< The same graph as a serialised ModelProto, if it was asked for.
};

/// Throws for a model that a session would refuse.
Explanation Explain(Model model, const SessionOptions& options = {}, bool with_onnx = false,
                    const KernelContext& context = {});

}  // namespace opweave::runtime
