#include "opweave/pipeline/dense_run.h"

#include <algorithm>
#include <cstring>

#include "opweave/base/shape.h"

namespace opweave::runtime {
namespace {

/// All that a worker reads of the caller's memory. For up to three operands that is one cache line, which the
/// pool fetches as the worker joins: a short call takes as long as its chain of misses.
struct alignas(64) DenseJob {
  void operator()(size_t task) const {
    const int64_t first = static_cast<int64_t>(task) * run_length;
    LoopCall call;
    for (size_t operand = 0; operand < operands; ++operand)
      call.data[operand] = data[operand] + ((held >> operand & 1U) == 0 ? first * widths[operand] : 0);
    call.attributes = attributes;
    call.held = held;
    call.align_to = align_to;
    RunDense(*loop, call, {widths, operands}, operands - 1, std::min<int64_t>(run_length, count - first));
  }

  const Loop* loop;
  const uint8_t* widths;
  const AttributeValue* attributes;
  int32_t count;
  int32_t run_length;
  uint32_t held;
  int16_t align_to;
  uint8_t operands;
  std::byte* data[kMaxOperands];
};

}  // namespace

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

void RunDenseInParallel(const Loop& loop, const LoopCall& call, std::span<const uint8_t> widths,
                        int64_t count, int64_t tasks, Executor& executor) {
  DenseJob job;
  job.loop = &loop;
  job.widths = widths.data();
  job.attributes = call.attributes;
  job.count = static_cast<int32_t>(count);
  job.run_length = static_cast<int32_t>(RoundUp(DivideUp(count, tasks), kMaxLoopStep));
  job.held = call.held;
  job.align_to = static_cast<int16_t>(call.align_to);
  job.operands = static_cast<uint8_t>(widths.size());
  std::copy_n(call.data, widths.size(), job.data);
  executor.ParallelFor(DivideUp(count, job.run_length), job);
}

}  // namespace opweave::runtime
