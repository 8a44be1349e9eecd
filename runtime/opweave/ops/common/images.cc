#include "opweave/ops/common/images.h"

#include "opweave/base/error.h"

namespace opweave::ops {
namespace {

/// No sum of a few products of two such numbers overflows.
constexpr int64_t kLargestWindowSetting = int64_t{1} << 30;

void CheckWindowList(const char* name, Dims list, size_t length, size_t rank, int64_t least) {
  if (!list.empty() && list.size() != length)
    Fail(name, " ", ShapeText(list), " must have ", length, " values for ", rank, " spatial axes");
  for (const int64_t value : list) {
    if (value < least || value > kLargestWindowSetting)
      Fail(name, " ", ShapeText(list), " must be from ", least, " to ", kLargestWindowSetting);
  }
}

void PadToSame(routines::WindowAxis& axis, bool more_before) {
  axis.output = DivideUp(axis.input, axis.stride);
  const int64_t total = std::max<int64_t>((axis.output - 1) * axis.stride + axis.extent() - axis.input, 0);
  axis.pad_before = more_before ? total - total / 2 : total / 2;
  axis.pad_after = total - axis.pad_before;
}

}  // namespace

ImageShape::ImageShape(const Inputs& inputs, size_t input, bool channels_last)
    : is_channels_last(channels_last) {
  const Dims shape = inputs[input].shape();
  if (shape.size() < 3)
    Fail(inputs.NameOf(input), " must have a batch, channels and a spatial axis, but has shape ",
         DimsText(shape));
  batch = shape[0];
  channels = channels_last ? shape.back() : shape[1];
  spatial = shape.subspan(channels_last ? 1 : 2, shape.size() - 2);
}

FixedShape ImageShape::With(int64_t new_channels, Dims new_spatial) const {
  FixedShape shape;
  shape.Append(batch);
  if (!is_channels_last) shape.Append(new_channels);
  shape.Append(new_spatial);
  if (is_channels_last) shape.Append(new_channels);
  return shape;
}

FixedShape ImageShape::With(int64_t new_channels, const routines::SlidingWindow& outputs) const {
  int64_t lengths[routines::kMaxSpatialAxes];
  for (size_t axis = 0; axis < outputs.rank; ++axis) lengths[axis] = outputs[axis].output;
  return With(new_channels, Dims(lengths, outputs.rank));
}

void CheckWindowLists(const WindowAttributes& attributes, Dims spatial) {
  const size_t rank = spatial.size();
  if (attributes.kernel.size() != rank)
    Fail("the kernel ", DimsText(attributes.kernel), " must have ", rank, " axes, as the image ",
         DimsText(spatial), " has");
  CheckWindowList("strides", attributes.strides, rank, rank, 1);
  CheckWindowList("dilations", attributes.dilations, rank, rank, 1);
  CheckWindowList("pads", attributes.pads, 2 * rank, rank, 0);
  if (attributes.auto_pad != AutoPad::kNotSet &&
      std::ranges::any_of(attributes.pads, [](int64_t pad) { return pad != 0; }))
    Fail("pads ", ShapeText(attributes.pads), " cannot be given together with auto_pad");
}

routines::SlidingWindow ReadWindow(const WindowAttributes& attributes, Dims spatial) {
  const size_t rank = spatial.size();
  if (rank > routines::kMaxSpatialAxes)
    Fail("at most ", routines::kMaxSpatialAxes, " spatial axes are supported, but the input has ", rank);
  CheckWindowLists(attributes, spatial);
  routines::SlidingWindow window{.rank = rank};
  for (size_t index = 0; index < rank; ++index) {
    routines::WindowAxis& axis = window[index];
    axis.input = spatial[index];
    if (axis.input > kLargestWindowSetting * kLargestWindowSetting)
      Fail("the image ", DimsText(spatial), " is too large");
    axis.kernel = attributes.kernel[index];
    if (axis.kernel == 0 || axis.kernel > kLargestWindowSetting)
      Fail("the lengths of the kernel ", DimsText(attributes.kernel), " must be from 1 to ",
           kLargestWindowSetting);
    if (!attributes.strides.empty()) axis.stride = attributes.strides[index];
    if (!attributes.dilations.empty()) axis.dilation = attributes.dilations[index];
    if (!attributes.pads.empty()) {
      axis.pad_before = attributes.pads[index];
      axis.pad_after = attributes.pads[rank + index];
    }
  }
  return window;
}

routines::SlidingWindow SlideWindow(const WindowAttributes& attributes, Dims spatial) {
  routines::SlidingWindow window = ReadWindow(attributes, spatial);
  for (size_t index = 0; index < window.rank; ++index) {
    routines::WindowAxis& axis = window[index];
    if (!IsKnown(axis.input) || !IsKnown(axis.kernel)) {
      axis.output = kUnknown;
    } else if (attributes.auto_pad == AutoPad::kSameUpper || attributes.auto_pad == AutoPad::kSameLower) {
      PadToSame(axis, attributes.auto_pad == AutoPad::kSameLower);
    } else {
      const int64_t padded = axis.input + axis.pad_before + axis.pad_after;
      const int64_t room = padded - axis.extent() + (attributes.ceil_mode ? axis.stride - 1 : 0);
      if (room < 0)
        Fail("the kernel ", DimsText(attributes.kernel), " spans ", axis.extent(), " along spatial axis ",
             index, ", but the image ", DimsText(spatial), " has only ", padded, " there, with its padding");
      axis.output = room / axis.stride + 1;
      // No window starts in the padding at the end.
      if (attributes.ceil_mode && axis.PlaceOf(axis.output - 1, 0) >= axis.input) --axis.output;
      // ONNX's tests count what such a window overhangs as padding. PyTorch does not, but has no dilation.
      if (attributes.ceil_mode && attributes.pads.empty() && axis.dilation > 1)
        axis.pad_after = std::max<int64_t>(axis.PlaceOf(axis.output - 1, 0) + axis.extent() - axis.input, 0);
    }
  }
  return window;
}

}  // namespace opweave::ops
