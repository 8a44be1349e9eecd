// The microkernel of depthwise convolution, with a lane for each channel.
#pragma once

#include <span>

#include "opweave/microkernels/activation.h"

namespace opweave::microkernels {

/// A row of the input, from its first pixel, and the row of the kernel that lies on it.
struct DepthwiseSource {
  const void* x;
  const void* weights;
};

/// Some pixels of one row of the output. Each is its bias plus its taps in order, without those that lie in
/// the padding. Strides count the elements between pixels, or between taps.
struct DepthwiseRow {
  std::span<const DepthwiseSource> sources;
  int64_t x_stride;
  int64_t weight_stride;
  const void* bias;
  void* y;
  int64_t y_stride;
  int64_t channels;
  int64_t pixels;
  int64_t first;  ///< The input pixel under the first tap of the first output. It may be negative.
  int64_t width;  ///< Of the input.
  int64_t taps;   ///< In a row of the kernel.
  int64_t stride;
  int64_t dilation;
  StoreOptions store;
  /// If int8 or uint8, x is such bytes, which become float32 less the zero as they are read.
  int32_t byte_type = runtime::kUndefinedType;
  float byte_zero = 0;
};

using DepthwiseMicrokernel = void (*)(const DepthwiseRow&);

/// For float32 and float64.
DepthwiseMicrokernel DepthwiseFor(int32_t element_type, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
