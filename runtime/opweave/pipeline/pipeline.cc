#include "opweave/pipeline/pipeline.h"

#include <algorithm>
#include <utility>

#include "opweave/base/interruption.h"
#include "opweave/base/shape.h"

namespace opweave::runtime {
namespace {

constexpr size_t kMaxPipelineValues = 128;
constexpr int64_t kBufferBytes = int64_t{24} << 10;
/// Shorter blocks pay more for each step's start, and longer ones leave the first-level cache.
constexpr int64_t kBlockBytes = 4096;
/// The slowest loops take about 10 ms for this many elements.
constexpr int64_t kElementsBetweenChecks = int64_t{1} << 16;

/// Counted across calls, as a pass may be cut into many short ones.
thread_local int64_t elements_unchecked = 0;

}  // namespace

Pipeline::Pipeline(std::vector<BlockStep> steps, Values values)
    : steps_(std::move(steps)), values_(std::move(values)), scalars_(values_.scalars) {
  for (const BlockStep& step : steps_) step_ = std::max(step_, step.loop.step);
  widest_ = *std::max_element(values_.widths.begin(), values_.widths.end());
  has_one_width_ = std::ranges::count(values_.widths, widest_) == std::ssize(values_.widths);
  AssignBuffers();
  const int64_t room = kBufferBytes / std::max<int64_t>(buffer_count_, 1) / widest_ - kMaxLoopStep;
  block_ = std::min(kBlockBytes / widest_, room) / kMaxLoopStep * kMaxLoopStep;
}

std::optional<Pipeline> Pipeline::Make(std::vector<BlockStep> steps, Values values) {
  if (values.operands > kMaxOperands) return std::nullopt;
  Pipeline pipeline(std::move(steps), std::move(values));
  const size_t count = pipeline.values_.operands + pipeline.values_.scalars + pipeline.buffer_count_;
  if (pipeline.block_ <= 0 || count > kMaxPipelineValues) return std::nullopt;
  return pipeline;
}

void Pipeline::AssignBuffers() {
  const size_t first = values_.operands + values_.scalars;
  std::vector<size_t> reads_left(values_.widths.size());
  for (const BlockStep& step : steps_) {
    for (const size_t value : step.inputs) ++reads_left[value];
  }
  std::vector<size_t> buffer_of(values_.widths.size());
  std::vector<size_t> free;
  // A step's outputs never share a buffer with its inputs, because its last vector may overlap the one
  // before.
  for (BlockStep& step : steps_) {
    std::vector<size_t> done;
    for (size_t& value : step.outputs) {
      if (value < first) continue;
      if (free.empty()) free.push_back(first + buffer_count_++);
      buffer_of[value] = free.back();
      free.pop_back();
      if (reads_left[value] == 0) done.push_back(buffer_of[value]);
      value = buffer_of[value];
    }
    for (size_t& value : step.inputs) {
      if (value < first) continue;
      if (--reads_left[value] == 0) done.push_back(buffer_of[value]);
      value = buffer_of[value];
    }
    free.insert(free.end(), done.begin(), done.end());
  }
}

bool Pipeline::CanOverwrite(size_t input, size_t output) const {
  const auto has = [](const std::vector<size_t>& values, size_t value) {
    return std::find(values.begin(), values.end(), value) != values.end();
  };
  const auto writer = std::find_if(steps_.begin(), steps_.end(), [&](const BlockStep& step) {
    return has(step.outputs, values_.inputs + output);
  });
  return std::none_of(writer + 1, steps_.end(),
                      [&](const BlockStep& step) { return has(step.inputs, input); });
}

void Pipeline::Run(const LoopCall& call) {
  const auto& self = *reinterpret_cast<const Pipeline*>(call.attributes);
  const size_t operands = self.values_.operands;
  const int64_t longest = self.block_ + kMaxLoopStep;
  const int64_t padded_row = RoundUp(call.columns, kMaxLoopStep);
  const int64_t rows_at_once = std::max<int64_t>(longest / padded_row, 1);

  alignas(64) std::byte buffers[kBufferBytes];
  // Left uninitialised, as a short call would notice the cost.
  alignas(BlockValue) std::byte storage[kMaxPipelineValues * sizeof(BlockValue)];
  auto* const values = reinterpret_cast<BlockValue*>(storage);
  BlockValue* end = std::copy(self.scalars_.begin(), self.scalars_.end(), values + operands);
  for (size_t buffer = 0; buffer < self.buffer_count_; ++buffer)
    *end++ = {buffers + buffer * longest * self.widest_, false, padded_row * self.widest_};

  int64_t& unchecked = elements_unchecked;
  for (int64_t row = 0; row < call.rows; row += rows_at_once) {
    for (int64_t column = 0; column < call.columns;) {
      const int64_t columns = call.columns - column <= longest ? call.columns - column : self.block_;
      for (size_t operand = 0; operand < operands; ++operand) {
        const bool held = (call.held >> operand & 1U) != 0;
        const int64_t stride = call.rows > 1 ? call.row_stride[operand] : 0;
        values[operand] = {
            call.data[operand] + row * stride + (held ? 0 : column * self.values_.widths[operand]), held,
            stride};
      }
      const int64_t rows = std::min(rows_at_once, call.rows - row);
      unchecked += rows * columns * std::ssize(self.steps_);
      // The count stays high if the check throws, so that the pass's other tasks end at once.
      if (unchecked >= kElementsBetweenChecks) {
        Interruption::Check();
        unchecked = 0;
      }
      self.RunBlock(call, {values, end}, rows, columns);
      column += columns;
    }
  }
}

void Pipeline::RunBlock(const LoopCall& call, std::span<const BlockValue> values, int64_t rows,
                        int64_t columns) const {
  // A share of the next block is prefetched before each step, so that memory is busy while the steps compute.
  const int64_t share = DivideUp(rows * columns, std::ssize(steps_));
  int64_t ahead = rows * columns;
  for (const BlockStep& step : steps_) {
    for (size_t operand = 0; call.prefetch && operand < values_.operands; ++operand) {
      if (values[operand].held) continue;
      const int64_t width = values_.widths[operand];
      const uintptr_t from = reinterpret_cast<uintptr_t>(values[operand].data) + ahead * width;
      // NOLINTBEGIN(performance-no-int-to-ptr): the address may lie past the array.
      for (int64_t line = 0; line < share * width; line += kCacheLine)
        __builtin_prefetch(reinterpret_cast<const void*>(from + line));
      // NOLINTEND(performance-no-int-to-ptr)
    }
    ahead += share;
    const bool joins_rows = rows > 1 && has_one_width_ && step.HasNoGaps(values, columns * widest_);
    joins_rows ? step.Run(values, rows * columns) : step.Run(values, columns, rows);
  }
}

}  // namespace opweave::runtime
