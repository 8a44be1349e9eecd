#include "opweave/ops/copy/slice.h"

#include <algorithm>

namespace opweave::ops {
namespace {

/// Calls visit(axis, start, length, step) for each axis that is sliced and is not empty.
template <class Visit>
void ForEachCut(const Inputs& inputs, const Visit& visit) {
  const Dims dims = inputs[SliceOp::kData].shape();
  const IntegerList starts(inputs, SliceOp::kStarts);
  const IntegerList ends(inputs, SliceOp::kEnds);
  const IntegerList steps(inputs, SliceOp::kSteps);
  const bool has_steps = inputs.Has(SliceOp::kSteps);
  const FixedShape axes = ListedAxes(inputs, SliceOp::kAxes, dims.size(), starts.size());
  if (ends.size() != starts.size() || axes.rank != starts.size() ||
      (has_steps && steps.size() != starts.size()))
    Fail("starts, ends, axes and steps must be equally long");
  for (size_t index = 0; index < axes.rank; ++index) {
    const int64_t axis = axes.dims[index];
    const int64_t dim = dims[axis];
    if (has_steps && steps[index] == 0) Fail("the step along axis ", axis, " is 0");
    if (!IsKnown(dim)) visit(axis, 0, kUnknown, 1);
    if (dim <= 0) continue;
    const int64_t step = std::clamp(has_steps ? steps[index] : 1, -dim, dim);
    const auto within = [dim](int64_t position, int64_t lowest, int64_t highest) {
      return std::clamp(position < 0 ? position + dim : position, lowest, highest);
    };
    const int64_t start = within(starts[index], 0, step > 0 ? dim : dim - 1);
    const int64_t span =
        step > 0 ? within(ends[index], 0, dim) - start : start - within(ends[index], -1, dim - 1);
    visit(axis, start, span > 0 ? (span - 1) / std::abs(step) + 1 : 0, step);
  }
}

}  // namespace

void SliceOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kData];
  if (!inputs.CanRead(kStarts, kEnds, kAxes, kSteps))
    return outputs.SetRank(kOutput, data.element_type, data.rank);
  FixedShape shape;
  shape.Append(data.shape());
  ForEachCut(inputs, [&](size_t axis, int64_t /*start*/, int64_t length, int64_t /*step*/) {
    shape.dims[axis] = length;
  });
  outputs.Set(kOutput, data.element_type, shape.view());
}

void SliceOp::Run(const Context& /*context*/, const Attributes& /*attributes*/, const Inputs& inputs,
                  Outputs& outputs) {
  Window window(inputs[kData]);
  ForEachCut(inputs, [&](size_t axis, int64_t start, int64_t length, int64_t step) {
    window.Narrow(axis, start, length, step);
  });
  outputs.ShareWindow(kOutput, kData, window);
}

}  // namespace opweave::ops
