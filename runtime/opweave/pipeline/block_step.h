// One step of a block pipeline: a chain of elementwise loops that runs a block at a time, so that its
// intermediate values stay in the first-level cache.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "opweave/base/operator_row.h"

namespace opweave::runtime {

/// Where a value of the pipeline lies for the current block.
struct BlockValue {
  std::byte* data = nullptr;
  bool held = false;  ///< Whether one element stands for a whole row.
  int64_t row_stride = 0;
};

struct BlockStep {
  /// An output may lie over an input of its own width if `count` is a multiple of the loop's step.
  void Run(std::span<const BlockValue> values, int64_t count, int64_t rows = 1) const {
    LoopCall call;
    call.held = 0;
    size_t operand = 0;
    for (const auto* operands : {&inputs, &outputs}) {
      for (const size_t value : *operands) {
        call.held |= values[value].held ? 1U << operand : 0;
        call.row_stride[operand] = values[value].row_stride;
        call.data[operand++] = values[value].data;
      }
    }
    call.attributes = attributes.data();
    call.rows = rows;
    call.columns = count;
    call.align_to = -1;
    call.stream = false;
    call.prefetch = false;
    loop.run(call);
  }

  /// Whether each of its operands is one element, or continues from one row of this length into the next.
  bool HasNoGaps(std::span<const BlockValue> values, int64_t row_bytes) const {
    const auto continues = [&](size_t value) {
      return values[value].row_stride == (values[value].held ? 0 : row_bytes);
    };
    return std::ranges::all_of(inputs, continues) && std::ranges::all_of(outputs, continues);
  }

  Loop loop;
  std::vector<AttributeValue> attributes;
  std::vector<size_t> inputs;  ///< Positions among the pipeline's values.
  std::vector<size_t> outputs;
};

}  // namespace opweave::runtime
