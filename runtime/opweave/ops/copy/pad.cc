#include "opweave/ops/copy/pad.h"

#include <algorithm>

#include "opweave/base/strided_copy.h"

namespace opweave::ops {
namespace {

using PadMode = PadOp::Attributes::Mode;

/// Calls visit(axis, front, back) for each axis that is padded.
template <class Visit>
void ForEachPadding(const Inputs& inputs, const Visit& visit) {
  constexpr int64_t kWidest = int64_t{1} << 52;
  const size_t rank = inputs[PadOp::kData].rank;
  const IntegerList pads(inputs, PadOp::kPads);
  const FixedShape axes = ListedAxes(inputs, PadOp::kAxes, rank, rank);
  if (pads.size() != 2 * axes.rank) Fail("pads must hold ", 2 * axes.rank, " numbers, not ", pads.size());
  const auto amount = [&](size_t index) {
    if (pads[index] < -kWidest || pads[index] > kWidest) Fail("a pad of ", pads[index], " is too large");
    return pads[index];
  };
  for (size_t index = 0; index < axes.rank; ++index)
    visit(axes.dims[index], amount(index), amount(axes.rank + index));
}

/// A negative amount removes elements, before any are added.
int64_t KeptLength(int64_t length, int64_t front, int64_t back) {
  return std::max<int64_t>(length + std::min<int64_t>(front, 0) + std::min<int64_t>(back, 0), 0);
}

/// Fills `count` positions of an axis beside `filled` ones, which end at `edge`. `direction` points outward.
void ExtendAxis(const Window& slab, size_t axis, int64_t edge, int64_t direction, int64_t filled,
                int64_t count, PadMode mode, Team team) {
  // Each round may read what the one before wrote.
  const int64_t stretch = mode == PadMode::kReflect ? filled - 1 : filled;
  const bool repeats_edge = mode == PadMode::kEdge || filled == 1;
  while (count > 0) {
    const int64_t length = repeats_edge ? count : std::min(count, stretch);
    Window source = slab;
    if (repeats_edge) {
      source.Narrow(axis, edge, length, 0);
    } else if (mode == PadMode::kReflect) {
      source.Narrow(axis, edge - direction, length, -direction);
    } else {
      source.Narrow(axis, edge - direction * (filled - 1), length, direction);
    }
    CopyView(source.view(), Window(slab).Narrow(axis, edge + direction, length, direction).view(), team);
    edge += direction * length;
    count -= length;
  }
}

Tensor PaddingValue(const Context& context, const Inputs& inputs) {
  const TensorView& value = inputs[PadOp::kConstantValue];
  if (!inputs.Has(PadOp::kConstantValue) || value.size() == 0) return Zero(inputs[PadOp::kData].element_type);
  RequireOneElement(inputs, PadOp::kConstantValue);
  return context.CopyOf(value).Reshaped({});
}

}  // namespace

void PadOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kData];
  if (!inputs.CanRead(kPads, kAxes)) return outputs.SetRank(kOutput, data.element_type, data.rank);
  FixedShape shape;
  shape.Append(data.shape());
  ForEachPadding(inputs, [&](size_t axis, int64_t front, int64_t back) {
    int64_t& dim = shape.dims[axis];
    if (!IsKnown(dim)) {
      dim = front + back == 0 ? dim : kUnknown;
      return;
    }
    if (__builtin_add_overflow(dim, front + back, &dim)) Fail("the result is too large");
    if (dim < 0) Fail("pads remove more than the ", data.dims[axis], " elements of axis ", axis);
    if (KeptLength(data.dims[axis], front, back) == 0 && dim > 0 && attributes.mode != PadMode::kConstant)
      Fail("axis ", axis, " has no elements to pad with");
  });
  outputs.Set(kOutput, data.element_type, shape.view());
}

void PadOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                Outputs& outputs) {
  const PadMode mode = attributes.mode;
  const TensorView& data = inputs[kData];
  const Tensor value = mode == PadMode::kConstant ? PaddingValue(context, inputs) : Tensor();
  const TensorView target = outputs.Make(kOutput);
  if (target.size() == 0) return;
  Window kept(data);
  int64_t before[kMaxRank] = {};
  ForEachPadding(inputs, [&](size_t axis, int64_t front, int64_t back) {
    kept.Narrow(axis, std::max<int64_t>(-front, 0), KeptLength(data.dims[axis], front, back));
    before[axis] = std::clamp<int64_t>(front, 0, target.dims[axis]);
  });

  // The filled part grows outward, one axis at a time from the innermost.
  const auto filled_from = [&](size_t first_whole_axis) {
    Window window(target);
    for (size_t axis = 0; axis < first_whole_axis; ++axis)
      window.Narrow(axis, before[axis], kept.shape()[axis]);
    return window;
  };
  CopyView(kept.view(), filled_from(data.rank).view(), context.TeamFor(kept.view()));
  for (size_t axis = data.rank; axis-- > 0;) {
    const Window slab = filled_from(axis);
    const int64_t length = kept.shape()[axis];
    for (const int64_t direction : {-1, 1}) {
      const int64_t edge = direction < 0 ? before[axis] : before[axis] + length - 1;
      const int64_t count = direction < 0 ? edge : target.dims[axis] - 1 - edge;
      Window border = slab;
      const Team team = context.TeamFor(border.Narrow(axis, edge + direction, count, direction).view());
      if (mode != PadMode::kConstant) {
        ExtendAxis(slab, axis, edge, direction, length, count, mode, team);
      } else {
        border = Window(slab).Narrow(axis, direction < 0 ? 0 : edge + 1, count);
        CopyView(Window(value.view()).BroadcastTo(border.shape()).view(), border.view(), team);
      }
    }
  }
}

}  // namespace opweave::ops
