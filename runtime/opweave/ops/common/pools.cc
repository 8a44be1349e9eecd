#include "opweave/ops/common/pools.h"

#include <cmath>

#include "opweave/ops/common/channels.h"
#include "opweave/ops/common/float_copies.h"
#include "opweave/routines/channel_statistics.h"

namespace opweave::ops {
namespace {

/// Replaces each element of a float64 tensor with a power of its magnitude.
void RaiseMagnitudes(const Context& context, const TensorView& view, double power) {
  routines::ForPieces(context, context.TeamFor(view), view.size(), 1, [&](int64_t begin, int64_t end) {
    const auto raise = [values = std::span(view.as<double>() + begin, end - begin)](auto function) {
      for (double& value : values) value = function(std::abs(value));
    };
    if (power == 1) return raise([](double x) { return x; });
    if (power == 2) return raise([](double x) { return x * x; });
    if (power == 0.5) return raise([](double x) { return std::sqrt(x); });
    raise([power](double x) { return std::pow(x, power); });
  });
}

/// y is the p-th root of what sum(powers, sums) makes of |x|^p. In float64, the powers of narrower floats
/// stay in range up to p = 7.
template <class Sum>
void RootOfSums(const Context& context, double p, const TensorView& x, const TensorView& y, const Sum& sum) {
  if (y.size() == 0) return;
  const auto x_memory = context.Scratch<double>(x.size());
  const auto y_memory = context.Scratch<double>(y.size());
  const TensorView powers = ShapedLike(x, kFloat64, x_memory.data());
  const TensorView sums = ShapedLike(y, kFloat64, y_memory.data());
  CopyFloats(context, x, powers);
  RaiseMagnitudes(context, powers, p);
  sum(powers, sums);
  RaiseMagnitudes(context, sums, 1 / p);
  CopyFloats(context, sums, y);
}

}  // namespace

PoolGeometry::PoolGeometry(const WindowAttributes& attributes, bool channels_last, const Inputs& inputs)
    : image(inputs, 0, channels_last) {
  // To SlideWindow, a negative length is one that is not known yet.
  CheckKernelShape(attributes.kernel);
  window = SlideWindow(attributes, image.spatial);
}

void CheckKernelShape(Dims kernel_shape) {
  if (std::ranges::any_of(kernel_shape, [](int64_t length) { return length < 1; }))
    Fail("the lengths of kernel_shape ", ShapeText(kernel_shape), " must be at least 1");
}

void CheckNormOrder(double p) {
  if (p == 0 || !std::isfinite(p)) Fail("p must be a finite number other than 0, not ", p);
}

void InferGlobalPool(const Inputs& inputs, bool channels_last, OutputFacts& outputs) {
  const routines::ChannelLayout layout = ChannelsOf(inputs, channels_last);
  FixedShape shape;
  shape.Append(layout.batch);
  while (shape.rank < inputs[0].rank) shape.Append(1);
  shape.dims[channels_last ? shape.rank - 1 : 1] = layout.channels;
  outputs.Set(0, inputs[0].element_type, shape.view());
}

void Pool(const Context& context, routines::Pooling pooling, const PoolGeometry& geometry,
          const TensorView& x, const TensorView& y) {
  const ImageShape& image = geometry.image;
  const routines::PoolProblem problem{pooling, geometry.window,
                                      image.is_channels_last ? image.batch : image.batch * image.channels,
                                      image.is_channels_last ? image.channels : 1};
  InComputedType(context, x, y, [&](const TensorView& from, const TensorView& to) {
    routines::RunPool(context, problem, from, to);
  });
}

void PoolNorms(const Context& context, double p, const PoolGeometry& geometry, const TensorView& x,
               const TensorView& y) {
  RootOfSums(context, p, x, y, [&](const TensorView& powers, const TensorView& sums) {
    Pool(context, routines::Pooling::kSum, geometry, powers, sums);
  });
}

void PoolGlobally(const Context& context, routines::Pooling pooling, const Inputs& inputs, bool channels_last,
                  const TensorView& y) {
  InComputedType(context, inputs[0], y, [&](const TensorView& from, const TensorView& to) {
    routines::RunGlobalPool(context, pooling, ChannelsOf(inputs, channels_last), from, to);
  });
}

void PoolNormsGlobally(const Context& context, double p, const Inputs& inputs, bool channels_last,
                       const TensorView& y) {
  RootOfSums(context, p, inputs[0], y, [&](const TensorView& powers, const TensorView& sums) {
    routines::RunGlobalPool(context, routines::Pooling::kSum, ChannelsOf(inputs, channels_last), powers,
                            sums);
  });
}

}  // namespace opweave::ops
