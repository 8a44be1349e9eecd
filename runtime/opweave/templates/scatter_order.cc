#include "opweave/templates/scatter_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

constexpr int64_t kSkipped = -1;

int64_t TargetOf(Dims row, int64_t update, Dims shape, const ScatterOptions& options) {
  if (options.is_masked && std::find(row.begin(), row.end(), options.masked_value) != row.end())
    return kSkipped;
  int64_t target = 0;
  for (size_t axis = 0; axis < row.size(); ++axis) {
    const int64_t index = row[axis];
    if (index < -shape[axis] || index >= shape[axis]) {
      Fail("index ", index, " in row ", update, " of indices is outside axis ", axis, " of shape ",
           ShapeText(shape));
    }
    target = target * shape[axis] + (index < 0 ? index + shape[axis] : index);
  }
  return target;
}

}  // namespace

ScatterOrder::Scratch& ScatterOrder::Spare() {
  thread_local Scratch spare;
  return spare;
}

ScatterOrder::ScatterOrder(const TemplateCall& call, const ScatterLayout& layout,
                           const ScatterOptions& options, int64_t block_elements)
    : scratch_(std::move(Spare())),
      shift_(std::bit_width(
          static_cast<uint64_t>(block_elements / std::max<int64_t>(layout.slice_length, 1) / 2))) {
  auto& [targets, starts, updates] = scratch_;
  const int64_t blocks = layout.slice_length == 0 ? 0 : (layout.slices + slices_per_block() - 1) >> shift_;
  // A counting sort. Counting two places up leaves each block's start in its own place at the end.
  starts.assign(blocks + 2, 0);
  // With no index in a row, an empty output could have any number of updates, and none needs checking.
  targets.resize(blocks == 0 && layout.depth == 0 ? 0 : layout.updates);
  const auto* indices = static_cast<const int64_t*>(call.inputs[1].data);
  for (int64_t update = 0; update < std::ssize(targets); ++update) {
    const int64_t target =
        TargetOf({indices + update * layout.depth, layout.depth}, update, call.output.shape(), options);
    targets[update] = blocks == 0 ? kSkipped : target;
    if (targets[update] != kSkipped) ++starts[(target >> shift_) + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  updates.resize(starts.back());
  for (int64_t update = 0; update < std::ssize(targets); ++update) {
    if (targets[update] != kSkipped)
      updates[starts[(targets[update] >> shift_) + 1]++] = {update, targets[update]};
  }
}

ScatterOrder::~ScatterOrder() { Spare() = std::move(scratch_); }

}  // namespace opweave::runtime
