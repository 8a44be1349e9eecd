// Folds windows along one axis. Each is folded in the order of its taps, so its bits do not depend on which
// way the lanes run.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// NaN wins a maximum. Without taps, a maximum is the type's least value and a sum is -0.
enum class PoolFold { kMax, kSum };

/// Strides are in elements.
struct PoolLoop {
  int64_t count = 1;
  int64_t x_stride = 0;
  int64_t y_stride = 0;
};

/// Lines of windows that all have the same taps. A tap, and so a result, is `length` consecutive elements.
struct PoolWindows {
  const std::byte* x;
  std::byte* y;
  PoolLoop lines;
  PoolLoop windows = {};
  int64_t taps = 0;
  int64_t tap_stride = 0;
  int64_t length = 1;
  /// Null, or each sum is divided by its line's count times its window's. They have the elements' type.
  const std::byte* line_counts = nullptr;
  const std::byte* window_counts = nullptr;
};

/// Windows that start up to so many elements apart are loaded in whole vectors, and others 16 bytes at a
/// time.
inline constexpr int64_t kWidestWindowStep = 4;

/// How many elements lanes_in_windows may read past a line's last tap.
inline int64_t SpareAfterWindows(int64_t step, int64_t element_bytes) {
  return (step <= kWidestWindowStep ? kWidestWindowStep : 16 / element_bytes) - 1;
}

struct PoolingMicrokernels {
  /// The lanes run along a tap.
  void (*lanes_in_taps)(const PoolWindows& job);

  /// A lane for each window. The `length` is 1, and the results of a line are consecutive.
  void (*lanes_in_windows)(const PoolWindows& job);
};

/// For float32 and float64, and the maximum of int8 and uint8.
const PoolingMicrokernels& PoolingFor(PoolFold fold, int32_t element_type,
                                      runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
