// Chooses the operand whose accesses a loop aligns.
#pragma once

#include <span>
#include <utility>

#include "opweave/base/operator_row.h"

namespace opweave::runtime {

/// Of the widest operands that advance, the one that most of them line up with, and an output among equals.
/// Those before `first` are left out.
template <class Width>
int32_t OperandToAlign(const LoopCall& call, std::span<const Width> widths, size_t first = 0) {
  const auto width_of = [&](size_t operand) {
    return (call.held >> operand & 1U) == 0 ? widths[operand] : 0;
  };
  const auto offset_of = [&](size_t operand) {
    return reinterpret_cast<uintptr_t>(call.data[operand]) % kCacheLine;
  };
  int32_t best = -1;
  std::pair<int64_t, int64_t> best_claim = {1, 0};
  for (size_t operand = first; operand < widths.size(); ++operand) {
    std::pair<int64_t, int64_t> claim = {width_of(operand), 0};
    for (size_t other = first; other < widths.size(); ++other)
      claim.second += width_of(other) == claim.first && offset_of(other) == offset_of(operand) ? 1 : 0;
    if (claim < best_claim) continue;
    best = static_cast<int32_t>(operand);
    best_claim = claim;
  }
  return best;
}

}  // namespace opweave::runtime
