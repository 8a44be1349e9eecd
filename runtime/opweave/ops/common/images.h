// The shapes of images, and the attributes that slide a window over them. Lengths may be unknown.
#pragma once

#include "opweave/op/inputs.h"
#include "opweave/routines/sliding_window.h"

namespace opweave::ops {

/// [batch, channels, spatial...], or with `channels_last` [batch, spatial..., channels].
struct ImageShape {
  /// Throws unless the input has a spatial axis.
  ImageShape(const Inputs& inputs, size_t input, bool channels_last);

  /// A shape in the same layout and with the same batch.
  FixedShape With(int64_t new_channels, Dims new_spatial) const;
  FixedShape With(int64_t new_channels, const routines::SlidingWindow& outputs) const;

  bool is_channels_last;
  int64_t batch;
  int64_t channels;
  Dims spatial;
};

/// A spec lists the choices of `auto_pad` in this order.
enum class AutoPad { kNotSet, kSameUpper, kSameLower, kValid };

/// An empty list has ONNX's default.
struct WindowAttributes {
  Dims kernel;
  Dims strides = {};
  Dims dilations = {};
  Dims pads = {};
  AutoPad auto_pad = AutoPad::kNotSet;
  bool ceil_mode = false;
};

/// Checks the length of each list, and the values of all but the kernel. There may be any number of axes.
void CheckWindowLists(const WindowAttributes& attributes, Dims spatial);

/// Checks each list, and gives a window that lacks only its outputs and its automatic padding.
routines::SlidingWindow ReadWindow(const WindowAttributes& attributes, Dims spatial);

/// The whole window. An output is kUnknown if its input or its kernel is. Throws if the kernel does not fit.
routines::SlidingWindow SlideWindow(const WindowAttributes& attributes, Dims spatial);

}  // namespace opweave::ops
