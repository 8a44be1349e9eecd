// Routines that are strided copies under different index arithmetic.
#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/base/strided_copy.h"
#include "opweave/routines/arguments.h"
#include "opweave/routines/routines.h"

namespace opweave::routines {
namespace {

/// Makes an output of a window onto input 0. One that leaves every element in its place copies nothing.
void OutputWindow(RoutineCall& call, size_t output, const Window& window) {
  const TensorView source = window.view();
  const TensorView& input = call.input(0);
  if (input.strides == nullptr && CheckedElementCount(source.shape()) == input.size() &&
      IsDense(source.shape(), source.strides)) {
    return call.Share(output, 0, source.shape());
  }
  call.ShareOrCopy(output, 0, source);
}

/// The axes that an input lists, or else the first `count`.
FixedShape ListedAxes(const RoutineCall& call, size_t input, size_t count) {
  const IntegerList listed(call, input);
  const size_t rank = call.input(0).rank;
  DistinctAxisSet(listed, rank);
  FixedShape axes;
  for (size_t index = 0; index < (call.Has(input) ? listed.size() : count); ++index) {
    axes.Append(static_cast<int64_t>(
        NormalAxis(call.Has(input) ? listed[index] : static_cast<int64_t>(index), rank)));
  }
  return axes;
}

/// In the order of the spec's choices.
enum class PadMode { kConstant, kReflect, kEdge, kWrap };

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

Tensor PaddingValue(const RoutineCall& call) {
  if (!call.Has(2) || call.input(2).size() == 0) return Zero(call.input(0).element_type);
  RequireOneElement(call, 2);
  return Tensor::CopyOf(call.input(2)).Reshaped({});
}

}  // namespace

void Transpose(RoutineCall& call) {
  const size_t rank = call.input(0).rank;
  const IntegerList listed(call, 1);
  if (call.Has(1) && listed.size() != rank)
    Fail("perm lists ", listed.size(), " axes, but the data has shape ", ShapeText(call.input(0).shape()));
  DistinctAxisSet(listed, rank);
  size_t order[kMaxRank];
  for (size_t axis = 0; axis < rank; ++axis)
    order[axis] = call.Has(1) ? NormalAxis(listed[axis], rank) : rank - 1 - axis;
  OutputWindow(call, 0, Window(call.input(0)).Permute({order, rank}));
}

void Expand(RoutineCall& call) {
  const FixedShape asked = IntegerList(call, 1).AsShape();
  CheckedElementCount(asked.view());
  FixedShape shape;
  shape.Append(asked.view());
  if (!BroadcastInto(shape, call.input(0).shape()))
    Fail("cannot broadcast ", ShapeText(call.input(0).shape()), " with ", ShapeText(asked.view()));
  CheckedElementCount(shape.view());
  OutputWindow(call, 0, Window(call.input(0)).BroadcastTo(shape.view()));
}

void Tile(RoutineCall& call) {
  const TensorView& data = call.input(0);
  const FixedShape repeats = IntegerList(call, 1).AsShape();
  if (repeats.rank != data.rank)
    Fail("repeats ", ShapeText(repeats.view()), " must have a number for each axis of ",
         ShapeText(data.shape()));
  FixedShape shape;
  for (size_t axis = 0; axis < data.rank; ++axis) {
    int64_t dim = 0;
    if (repeats.dims[axis] < 0 || __builtin_mul_overflow(data.dims[axis], repeats.dims[axis], &dim))
      Fail("cannot repeat axis ", axis, " of ", ShapeText(data.shape()), " ", repeats.dims[axis], " times");
    shape.Append(dim);
  }
  TensorView target = call.Output(0, data.element_type, shape.view());
  if (target.size() == 0) return;
  // Each axis becomes two: the repeat, and the position within it. Leaving out those of length 1 bounds the
  // rank.
  Window source(data);
  for (size_t axis = data.rank; axis-- > 0;) {
    if (data.dims[axis] == 1) source.Select(axis, 0);
  }
  for (size_t axis = 0, at = 0; axis<data.rank; at += data.dims[axis++]> 1 ? 1 : 0) {
    if (repeats.dims[axis] > 1) source.Repeat(at++, repeats.dims[axis]);
  }
  target.dims = source.shape().data();
  target.rank = source.shape().size();
  CopyView(source.view(), target, call.TeamFor(target));
}

void Slice(RoutineCall& call) {
  const IntegerList starts(call, 1);
  const IntegerList ends(call, 2);
  const IntegerList steps(call, 4);
  const FixedShape axes = ListedAxes(call, 3, starts.size());
  if (ends.size() != starts.size() || axes.rank != starts.size() ||
      (call.Has(4) && steps.size() != starts.size()))
    Fail("starts, ends, axes and steps must be equally long");
  Window window(call.input(0));
  for (size_t index = 0; index < axes.rank; ++index) {
    const int64_t dim = window.shape()[axes.dims[index]];
    const int64_t step = std::clamp(call.Has(4) ? steps[index] : 1, -dim - 1, dim + 1);
    if (step == 0) Fail("the step along axis ", axes.dims[index], " is 0");
    if (dim == 0) continue;
    const auto within = [dim](int64_t position, int64_t lowest, int64_t highest) {
      return std::clamp(position < 0 ? position + dim : position, lowest, highest);
    };
    const int64_t start = within(starts[index], 0, step > 0 ? dim : dim - 1);
    const int64_t span =
        step > 0 ? within(ends[index], 0, dim) - start : start - within(ends[index], -1, dim - 1);
    window.Narrow(axes.dims[index], start, span > 0 ? DivideUp(span, std::abs(step)) : 0, step);
  }
  OutputWindow(call, 0, window);
}

void Concatenate(RoutineCall& call) {
  const size_t axis = NormalAxis(call.Integers<1>()[0], call.input(0).rank);
  const TensorView target =
      call.Output(0, call.input(0).element_type, JoinedShape(call.inputs(), axis, false).view());
  JoinInto(call.inputs(), axis, false, target, call.TeamFor(target));
}

void Split(RoutineCall& call) {
  constexpr int64_t kMostOutputs = 1 << 20;
  const auto [signed_axis, asked_count] = call.Integers<2>();
  const TensorView& data = call.input(0);
  const size_t axis = NormalAxis(signed_axis, data.rank);
  const int64_t total = data.dims[axis];
  const IntegerList lengths(call, 1);
  if (lengths.size() > 0) CheckSplit(lengths, total);
  auto count = static_cast<int64_t>(lengths.size());
  if (count == 0) count = asked_count != 0 ? asked_count : static_cast<int64_t>(call.output_count());
  if (count < 1 || count > kMostOutputs) Fail("needs split, or a num_outputs from 1 to ", kMostOutputs);
  if (lengths.size() == 0 && asked_count == 0 && total % count != 0)
    Fail("cannot split an axis of length ", total, " into ", count, " equal parts");
  call.SetOutputCount(count);
  int64_t start = 0;
  for (int64_t output = 0; output < count; ++output) {
    const int64_t length =
        lengths.size() > 0 ? lengths[output] : std::min(DivideUp(total, count), total - start);
    OutputWindow(call, output, Window(data).Narrow(axis, start, length));
    start += length;
  }
}

void Pad(RoutineCall& call) {
  constexpr int64_t kWidest = int64_t{1} << 52;
  const auto mode = static_cast<PadMode>(call.Integers<1>()[0]);
  const TensorView& data = call.input(0);
  const IntegerList pads(call, 1);
  const FixedShape axes = ListedAxes(call, 3, data.rank);
  if (pads.size() != 2 * axes.rank) Fail("pads must hold ", 2 * axes.rank, " numbers, not ", pads.size());

  // A negative amount removes elements, before any are added.
  Window kept(data);
  FixedShape shape;
  shape.Append(data.shape());
  int64_t before[kMaxRank] = {};
  for (size_t index = 0; index < axes.rank; ++index) {
    const int64_t axis = axes.dims[index];
    const int64_t front = std::clamp(pads[index], -kWidest, 2 * kWidest);
    const int64_t back = std::clamp(pads[axes.rank + index], -kWidest, 2 * kWidest);
    shape.dims[axis] += front + back;
    if (shape.dims[axis] < 0) Fail("pads remove more than the ", data.dims[axis], " elements of axis ", axis);
    const int64_t length =
        std::max<int64_t>(data.dims[axis] + std::min<int64_t>(front, 0) + std::min<int64_t>(back, 0), 0);
    if (length == 0 && shape.dims[axis] > 0 && mode != PadMode::kConstant)
      Fail("axis ", axis, " has no elements to pad with");
    kept.Narrow(axis, std::max<int64_t>(-front, 0), length);
    before[axis] = std::clamp<int64_t>(front, 0, shape.dims[axis]);
  }
  const Tensor value = mode == PadMode::kConstant ? PaddingValue(call) : Tensor();
  const TensorView target = call.Output(0, data.element_type, shape.view());
  if (target.size() == 0) return;

  // The filled part grows outward, one axis at a time from the innermost.
  const auto filled_from = [&](size_t first_whole_axis) {
    Window window(target);
    for (size_t axis = 0; axis < first_whole_axis; ++axis)
      window.Narrow(axis, before[axis], kept.shape()[axis]);
    return window;
  };
  CopyView(kept.view(), filled_from(data.rank).view(), call.TeamFor(kept.view()));
  for (size_t axis = data.rank; axis-- > 0;) {
    const Window slab = filled_from(axis);
    const int64_t length = kept.shape()[axis];
    for (const int64_t direction : {-1, 1}) {
      const int64_t edge = direction < 0 ? before[axis] : before[axis] + length - 1;
      const int64_t count = direction < 0 ? edge : shape.dims[axis] - 1 - edge;
      Window border = slab;
      const Team team = call.TeamFor(border.Narrow(axis, edge + direction, count, direction).view());
      if (mode != PadMode::kConstant) {
        ExtendAxis(slab, axis, edge, direction, length, count, mode, team);
      } else {
        border = Window(slab).Narrow(axis, direction < 0 ? 0 : edge + 1, count);
        CopyView(Window(value.view()).BroadcastTo(border.shape()).view(), border.view(), team);
      }
    }
  }
}

}  // namespace opweave::routines
