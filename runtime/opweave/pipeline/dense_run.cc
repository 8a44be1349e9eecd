#include "opweave/pipeline/dense_run.h"

#include <cstring>

namespace opweave::runtime {

void RunPadded(const Loop& loop, LoopCall& call, std::span<const uint8_t> widths, size_t inputs,
               int64_t first, int64_t count) {
  // A loop on strings has a step of 1, and so never comes here.
  alignas(64) std::byte copies[kMaxOperands][kMaxLoopStep * sizeof(uint64_t)];
  std::byte* places[kMaxOperands];
  for (size_t operand = 0; operand < widths.size(); ++operand) {
    if ((call.held >> operand & 1U) != 0) continue;
    places[operand] = call.data[operand] + first * widths[operand];
    if (operand < inputs && count == 1) {
      call.data[operand] = places[operand];
      call.held |= 1U << operand;
      continue;
    }
    call.data[operand] = copies[operand];
    if (operand >= inputs) continue;
    // The padding is computed too, and must not be a slow subnormal.
    std::memset(copies[operand], 0, loop.step * widths[operand]);
    std::memcpy(copies[operand], places[operand], count * widths[operand]);
  }
  call.columns = loop.step;
  call.align_to = -1;
  loop.run(call);
  for (size_t operand = inputs; operand < widths.size(); ++operand)
    std::memcpy(places[operand], copies[operand], count * widths[operand]);
}

}  // namespace opweave::runtime
