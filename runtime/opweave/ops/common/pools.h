// What the pools share. Each has one input, x, and its result is the first output.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/ops/common/images.h"
#include "opweave/routines/pooling/driver.h"

namespace opweave::ops {

/// The window of a pool on its input. Lengths may be unknown.
struct PoolGeometry {
  template <class Attributes>
  PoolGeometry(const Attributes& attributes, const Inputs& inputs)
      : PoolGeometry({attributes.kernel_shape, attributes.strides, attributes.dilations, attributes.pads,
                      static_cast<AutoPad>(attributes.auto_pad), attributes.ceil_mode},
                     attributes.channels_last, inputs) {}
  PoolGeometry(const WindowAttributes& attributes, bool channels_last, const Inputs& inputs);

  FixedShape OutputShape() const { return image.With(image.channels, window); }

  ImageShape image;
  routines::SlidingWindow window;
};

/// Throws unless each length of a kernel is at least 1.
void CheckKernelShape(Dims kernel_shape);

/// Throws for a `p` that gives no norm.
void CheckNormOrder(double p);

void InferGlobalPool(const Inputs& inputs, bool channels_last, OutputFacts& outputs);

void Pool(const Context& context, routines::Pooling pooling, const PoolGeometry& geometry,
          const TensorView& x, const TensorView& y);
void PoolNorms(const Context& context, double p, const PoolGeometry& geometry, const TensorView& x,
               const TensorView& y);

void PoolGlobally(const Context& context, routines::Pooling pooling, const Inputs& inputs, bool channels_last,
                  const TensorView& y);
void PoolNormsGlobally(const Context& context, double p, const Inputs& inputs, bool channels_last,
                       const TensorView& y);

}  // namespace opweave::ops
