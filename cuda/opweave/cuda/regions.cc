#include "opweave/cuda/regions.h"

#include <algorithm>
#include <optional>
#include <span>

namespace opweave::cuda {
namespace {

using runtime::Plan;

constexpr int64_t kAccessBytes = 16;

/// How many elements of each row come before its first aligned pack; nothing if no number suits all operands.
std::optional<int64_t> ElementsBeforePacks(const Plan& plan, int64_t pack_length, uint32_t ignored) {
  const auto suits = [&](int64_t head) {
    for (size_t operand = 0; operand < plan.operand_count; ++operand) {
      const int64_t stride = plan.innermost().stride[operand];
      if (stride == 0 || (ignored >> operand & 1U) != 0) continue;
      int64_t offsets = reinterpret_cast<intptr_t>(plan.data[operand]) + head * stride;
      for (const Plan::Axis& outer : std::span(plan.axes, plan.rank - 1))
        offsets |= outer.length > 1 ? outer.stride[operand] : 0;
      if (stride != plan.width[operand] || offsets % kAccessBytes != 0) return false;
    }
    return true;
  };
  for (int64_t head = 0; head < pack_length && head + pack_length <= plan.innermost().length; ++head) {
    if (suits(head)) return head;
  }
  return std::nullopt;
}

/// Launches a box, split along its outermost axis for as long as it is too large or has too many axes.
void Cover(Plan& box, bool packed, int64_t max_items, const std::function<void(const Region&)>& launch) {
  Region region{};
  int64_t items = 1;
  Plan::Axis* outermost = nullptr;
  for (size_t index = box.rank; index-- > 0;) {
    Plan::Axis& axis = box.axes[index];
    if (axis.length == 1 && index != box.rank - 1) continue;
    outermost = &axis;
    items *= axis.length;
    if (region.rank++ >= kMaxKernelAxes) continue;
    region.length[region.rank - 1] = axis.length;
    std::copy_n(axis.stride, box.operand_count, region.stride[region.rank - 1]);
  }
  std::copy_n(box.data, box.operand_count, region.data);
  region.packed = packed;
  if (items == 0) return;
  if (items <= max_items && region.rank <= kMaxKernelAxes) return launch(region);

  const int64_t length = outermost->length;
  const int64_t part = region.rank > kMaxKernelAxes ? 1 : std::max<int64_t>(max_items / (items / length), 1);
  for (int64_t start = 0; start < length; start += part) {
    outermost->length = std::min(part, length - start);
    for (size_t operand = 0; operand < box.operand_count; ++operand) {
      box.data[operand] = region.data[operand] + start * outermost->stride[operand];
    }
    Cover(box, packed, max_items, launch);
  }
  outermost->length = length;
}

}  // namespace

void ForEachRegion(const Plan& plan, int64_t pack_length, uint32_t ignored, int64_t max_items,
                   const std::function<void(const Region&)>& launch) {
  const auto cover_columns = [&](int64_t first, int64_t items, int64_t item_length) {
    Plan box = plan;
    Plan::Axis& columns = box.axes[box.rank - 1];
    columns.length = items;
    for (size_t operand = 0; operand < box.operand_count; ++operand) {
      box.data[operand] += first * columns.stride[operand];
      columns.stride[operand] *= item_length;
    }
    Cover(box, item_length > 1, max_items, launch);
  };
  const int64_t columns = plan.innermost().length;
  const int64_t head = ElementsBeforePacks(plan, pack_length, ignored).value_or(columns);
  const int64_t packs = (columns - head) / pack_length;
  const int64_t tail = head + packs * pack_length;
  cover_columns(0, head, 1);
  cover_columns(head, packs, pack_length);
  cover_columns(tail, columns - tail, 1);
}

}  // namespace opweave::cuda
