// ONNX Runtime looks at a run's `terminate` only between nodes, and a whole model of ours is one node.
#pragma once

#include <cstddef>
#include <optional>

#include "onnxruntime/api.h"

namespace opweave::ort {

/// The API can set that flag but not read it. So this finds the byte of the options that setting it changes,
/// on options of its own. If there is none, runs stop between groups only.
class TerminationFlag {
 public:
  explicit TerminationFlag(Api api);

  /// Names the options of the run that this thread is in, or null after it.
  void Watch(const OrtRunOptions* options) const;

  /// Throws Cancelled if this thread's run should end.
  static void Check();

 private:
  std::optional<size_t> offset_;
};

}  // namespace opweave::ort
