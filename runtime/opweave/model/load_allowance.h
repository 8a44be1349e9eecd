#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "opweave/base/interruption.h"
#include "opweave/onnx/model.h"

namespace opweave::runtime {

/// Bounds what a load spends on work that a run could do instead: folding constants and prepacking them. The
/// bounds grow with the weights that the file stores, so a small file cannot make its load long or large.
class LoadAllowance {
 public:
  /// For a model without weights.
  LoadAllowance() = default;
  /// `stop` has the conditions of the whole load.
  LoadAllowance(const Model& model, StopConditions stop);

  /// Whether the load's memory has room for the result of reading so many bytes of constants.
  bool HasRoomFor(uint64_t input_bytes) const;

  /// Runs `work`, and returns false if the time for such work ran out first.
  bool TryInTime(const std::function<void()>& work);

 private:
  uint64_t bytes_ = uint64_t{32} << 20;
  std::chrono::nanoseconds time_left_ = std::chrono::seconds(1);
  StopConditions stop_;
};

}  // namespace opweave::runtime
