// The inner loops of a running sum. Each line is added up in order, so every instruction set gives the same
// bits. Integers wrap.
#pragma once

#include "opweave/base/operator_row.h"
#include "opweave/base/window.h"

namespace opweave::microkernels {

/// The length of the stack buffers for converted elements and for totals.
inline constexpr int64_t kRunningSumPiece = 1024;

struct RunningSumOrder {
  bool exclusive;
  bool reverse;
};

struct RunningSumMicrokernels {
  /// For lines that lie end to end.
  void (*rows)(const void* x, void* y, int64_t rows, int64_t length, RunningSumOrder order);
  /// For at most kRunningSumPiece lines that lie side by side.
  void (*columns)(const void* x, void* y, const runtime::AroundAxis& lines, int64_t width,
                  RunningSumOrder order);
};

/// For any type of number.
const RunningSumMicrokernels& RunningSumFor(int32_t element_type, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
