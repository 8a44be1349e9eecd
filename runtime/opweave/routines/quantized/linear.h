// Linear quantisation: x = (code - zero) * scale, with a scale for the tensor, for each place along an axis,
// or for each block of places.
#pragma once

#include "opweave/base/narrow_types.h"
#include "opweave/op/context.h"

namespace opweave::routines {

/// The tensors are dense, and the zero points have the shape of the scales or no type.
struct LinearScales {
  runtime::TensorView scales;
  runtime::TensorView zeros = {};
  size_t axis = 0;    ///< Unread if there is one scale.
  int64_t block = 0;  ///< 0 for a scale for each place along the axis.
};

/// The quotients are rounded to `precision`, a type of float, before they become codes.
void Quantize(const ops::Context& context, const runtime::TensorView& x, const LinearScales& scales,
              const runtime::TensorView& codes, int32_t precision = runtime::kFloat32,
              runtime::NarrowRounding rounding = {});

void Dequantize(const ops::Context& context, const runtime::TensorView& codes, const LinearScales& scales,
                const runtime::TensorView& y);

/// Some consecutive elements of any type of number, as float32.
void ReadFloats(const runtime::TensorView& tensor, int64_t first, int64_t count, float* to,
                runtime::InstructionSet instruction_set);

/// The scale and the zero point that spread the elements and 0 over the range of uint8.
struct DynamicScale {
  DynamicScale(const ops::Context& context, const runtime::TensorView& x);

  LinearScales AsScales() {
    return {{&scale, nullptr, nullptr, 0, runtime::kFloat32, runtime::Device::kCpu},
            {&zero, nullptr, nullptr, 0, runtime::kUint8, runtime::Device::kCpu}};
  }

  float scale = 1;
  uint8_t zero = 0;
};

}  // namespace opweave::routines
