#include "opweave/ops/common/resizing.h"

#include <cmath>
#include <optional>

#include "opweave/base/convert.h"
#include "opweave/ops/common/fill.h"
#include "opweave/routines/resampling/resize.h"

namespace opweave::ops {
namespace {

using routines::ResizeAxis;
using routines::ResizeScale;

int64_t ResizedLength(double length) {
  if (length > 0x1p52) Fail("the result would have an axis of length ", length, ", which is too large");
  return static_cast<int64_t>(length);
}

double RealAt(const TensorView& view, size_t index) {
  if (view.element_type == kFloat64) return view.as<double>()[index];
  return view.element_type == kFloat32 ? view.as<float>()[index] : view.as<Float16>()[index].ToFloat();
}

}  // namespace

Resizing::Resizing(const Inputs& inputs, const routines::ResizeOptions& options, bool channels_last,
                   Dims axes)
    : inputs_(inputs), x_(inputs[0]), options_(options), is_channels_last_(channels_last && x_.rank > 2) {
  if (options.filter != microkernels::Filter::kNearest && InfoOf(x_.element_type).kind == ElementKind::kOther)
    Fail("only the mode nearest can resize a tensor of ", ElementTypeName(x_.element_type));
  for (size_t axis = 0; axis < x_.rank; ++axis)
    axes_[axis] = {.input = x_.dims[axis], .output = x_.dims[axis]};
  uint64_t seen = 0;
  for (size_t index = 0; index < (axes.empty() ? x_.rank : axes.size()); ++index) {
    size_t axis = axes.empty() ? index : NormalAxis(axes[index], x_.rank);
    if (Contains(seen, axis)) Fail("axis ", axis, " is listed twice");
    seen |= uint64_t{1} << axis;
    if (is_channels_last_ && axis > 0) axis = axis == 1 ? x_.rank - 1 : axis - 1;
    listed_.Append(static_cast<int64_t>(axis));
    axes_[axis].output = kUnknown;
  }
}

bool Resizing::CanReadList(size_t input, size_t values_per_axis) const {
  const Dims shape = inputs_[input].shape();
  const auto length = static_cast<int64_t>(values_per_axis * listed_.rank);
  if (shape.size() > 1 || !MayEqual(ListLength(inputs_, input), length))
    Fail(inputs_.NameOf(input), " must be a list of ", length, " values for ", listed_.rank,
         " axes, but has shape ", DimsText(shape));
  return inputs_.CanRead(input);
}

Resizing& Resizing::SetScales(size_t input) {
  return CanReadList(input, 1) ? SetScales({inputs_[input].as<float>(), listed_.rank}) : *this;
}

Resizing& Resizing::SetScales(std::span<const float> scales) {
  for (size_t index = 0; index < listed_.rank; ++index) {
    const float scale = scales[index];
    if (!(scale > 0) || std::isinf(scale)) Fail("a scale must be finite and above 0, not ", scale);
    ResizeAxis& axis = Listed(index);
    axis.scale = {.outputs = scale, .is_rounded = true};
    if (scale == 1) {
      axis.output = axis.input;
    } else if (IsKnown(axis.input)) {
      // 10 * 0.7f is meant to be 7, and is so in float32. In float64 it falls short.
      const double length = static_cast<double>(axis.input) * scale;
      axis.output = ResizedLength(length < 0x1p24 ? static_cast<float>(length) : length);
    }
  }
  return *this;
}

Resizing& Resizing::SetSizes(size_t input, AspectRatioPolicy policy) {
  if (!CanReadList(input, 1)) return *this;
  const FixedShape sizes = IntegerList(inputs_, input).AsShape();
  if (!IsKnown(sizes.view())) Fail("sizes ", ShapeText(sizes.view()), " must not be negative");
  std::optional<ResizeScale> shared;
  for (size_t index = 0; index < listed_.rank; ++index) {
    ResizeAxis& axis = Listed(index);
    if (axis.input == 0 && sizes.dims[index] > 0)
      Fail("cannot resize an empty axis of ", DimsText(x_.shape()), " to length ", sizes.dims[index]);
    axis.scale = {static_cast<double>(sizes.dims[index]), static_cast<double>(axis.input)};
    if (policy == AspectRatioPolicy::kStretch) {
      axis.output = sizes.dims[index];
    } else if (!IsKnown(axis.input)) {
      return *this;
    } else if (axis.input > 0 && (!shared || (axis.scale.value() < shared->value()) ==
                                                 (policy == AspectRatioPolicy::kNotLarger))) {
      shared = axis.scale;
    }
  }
  for (size_t index = 0; index < listed_.rank && policy != AspectRatioPolicy::kStretch; ++index) {
    ResizeAxis& axis = Listed(index);
    axis.scale = shared.value_or(ResizeScale());
    axis.output =
        ResizedLength(static_cast<double>(axis.input) * axis.scale.outputs / axis.scale.inputs + 0.5);
  }
  return *this;
}

Resizing& Resizing::SetRegion(size_t input) {
  if (!inputs_.Has(input)) Fail("tf_crop_and_resize needs the input ", inputs_.NameOf(input));
  if (!CanReadList(input, 2)) return *this;
  for (size_t index = 0; index < listed_.rank; ++index) {
    ResizeAxis& axis = Listed(index);
    axis.start = RealAt(inputs_[input], index);
    axis.end = RealAt(inputs_[input], listed_.rank + index);
    if (!(std::abs(axis.start) + std::abs(axis.end) < 0x1p128))
      Fail(inputs_.NameOf(input), " must be finite in float32, but reaches from ", axis.start, " to ",
           axis.end);
  }
  return *this;
}

void Resizing::Describe(OutputFacts& outputs) const {
  FixedShape shape;
  for (const ResizeAxis& axis : std::span(axes_, x_.rank)) shape.Append(axis.output);
  outputs.Set(0, x_.element_type, shape.view());
}

void Resizing::Run(const Context& context, Outputs& outputs) const {
  const std::span axes(axes_, x_.rank);
  if (std::ranges::none_of(axes, &ResizeAxis::Changes)) return outputs.Share(0, 0);
  for (const ResizeAxis& axis : axes) {
    if (axis.Changes() && std::max(axis.input, axis.output) > routines::kMostPlaces &&
        CountOf(outputs.ShapeOf(0)) != 0)
      Fail("cannot resize an axis from ", axis.input, " to ", axis.output, ": the limit is ",
           routines::kMostPlaces);
  }
  const routines::ResizeProblem problem{options_, axes, is_channels_last_, x_, outputs.Make(0)};
  if (problem.y.size() == 0) return;
  if (options_.filter == microkernels::Filter::kNearest) {
    routines::ResizeToNearest(context, problem);
  } else {
    routines::ResizeWithFilter(context, problem);
  }
  if (options_.transform == routines::CoordinateTransform::kTfCropAndResize) Extrapolate(context, problem.y);
}

void Resizing::Extrapolate(const Context& context, const TensorView& y) const {
  const Tensor value = context.NewTensor(y.element_type, {});
  VisitNumberType(y.element_type, [&]<class T>(std::type_identity<T>) {
    const float given = options_.extrapolation_value;
    *value.view().as<T>() = scalar::Convert<T>(std::integral<T> ? std::rint(given) : given);
  });
  for (size_t axis = 0; axis < y.rank; ++axis) {
    const routines::Interval inside = axes_[axis].Interpolated(options_);
    for (const routines::Interval outside :
         {routines::Interval{0, inside.begin}, {inside.end, y.dims[axis]}}) {
      if (outside.size() == 0) continue;
      const Window border = Window(y).Narrow(axis, outside.begin, outside.size());
      FillWith(context, border.view(), value.view().data);
    }
  }
}

}  // namespace opweave::ops
