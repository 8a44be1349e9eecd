#include "opweave/ops/image/deform_conv.h"

#include <utility>

#include "opweave/base/strided_copy.h"
#include "opweave/microkernels/gemm.h"
#include "opweave/ops/common/images.h"
#include "opweave/routines/resampling/elements.h"
#include "opweave/routines/resampling/image_sampler.h"
#include "opweave/routines/resampling/point_taps.h"

namespace opweave::ops {
namespace {

routines::SlidingWindow DeformedWindow(const DeformConvOp::Attributes& attributes, const Inputs& inputs) {
  const Dims kernel = inputs[DeformConvOp::kW].shape().subspan(2);
  if (!attributes.kernel_shape.empty() &&
      (!IsKnown(attributes.kernel_shape) || !MayEqual(attributes.kernel_shape, kernel)))
    Fail("kernel_shape ", ShapeText(attributes.kernel_shape), " differs from the kernel of w, ",
         DimsText(kernel));
  return SlideWindow({kernel, attributes.strides, attributes.dilations, attributes.pads},
                     inputs[DeformConvOp::kX].shape().subspan(2));
}

/// Samples a strip of output pixels at every tap and channel, and multiplies the weights by that strip.
template <class Real>
class DeformedConvolution {
 public:
  DeformedConvolution(const Context& context, const DeformConvOp::Attributes& attributes,
                      const Inputs& inputs, const TensorView& y)
      : context_(context),
        inputs_(inputs),
        y_(y),
        window_(DeformedWindow(attributes, inputs)),
        gemm_(microkernels::GemmFor(kElementTypeOf<Real>, context.instruction_set())),
        channels_(inputs[Op::kX].dims[1]),
        filters_(y.dims[1]),
        groups_(attributes.group),
        offset_groups_(attributes.offset_group),
        pixels_(window_.output_pixels()),
        depth_(channels_ / groups_ * window_.taps()),
        strip_(gemm_.tile_columns),
        sampler_(
            context, inputs[Op::kX],
            static_cast<double>(y.dims[0] * pixels_) * static_cast<double>(window_.taps() << window_.rank),
            channels_ / offset_groups_),
        weights_(MatrixOf(Op::kW, depth_)),
        wide_weights_(context.Scratch<Real>(weights_.type == kElementTypeOf<Real> ? 0 : filters_ * depth_)),
        bias_(context.Scratch<Real>(filters_)) {
    if (weights_.type != kElementTypeOf<Real>) {
      const Matrix wide = Matrix::Of(wide_weights_.data(), depth_);
      routines::ConvertBlock(context, std::exchange(weights_, wide), wide, filters_, depth_);
    }
    std::fill_n(bias_.data(), filters_, Real{0});
    if (inputs.Has(Op::kB)) Read(MatrixOf(Op::kB, filters_), filters_, bias_.data());
  }

  void Run() const {
    const int64_t strips = DivideUp(pixels_, strip_);
    const double products = static_cast<double>(y_.size()) * static_cast<double>(depth_);
    const Team team = context_.TeamFor(static_cast<int64_t>(std::min(products / 8, 0x1p40)), y_.element_type);
    team.ForRanges(y_.dims[0] * strips, [&](int64_t begin, int64_t end) {
      const auto samples = context_.Scratch<Real>(groups_ * depth_ * strip_);
      const auto totals = context_.Scratch<Real>(filters_ * strip_);
      for (int64_t strip = begin; strip < end; ++strip) {
        const int64_t image = strip / strips;
        const int64_t first = strip % strips * strip_;
        const int64_t count = std::min(strip_, pixels_ - first);
        // The product reads whole vectors.
        if (count < strip_) std::fill_n(samples.data(), groups_ * depth_ * strip_, Real{0});
        Sample(image, first, count, samples.data());
        Multiply(samples.data(), count, totals.data());
        routines::ConvertBlock(context_, Matrix::Of(totals.data(), strip_),
                               Matrix(y_.data, y_.element_type, pixels_).From(image * filters_, first),
                               filters_, count);
      }
    });
  }

 private:
  using Op = DeformConvOp;
  using Matrix = microkernels::Matrix;

  Matrix MatrixOf(size_t input, int64_t columns) const {
    return {inputs_[input].data, inputs_[input].element_type, columns};
  }

  void Read(const Matrix& row, int64_t count, Real* to) const {
    routines::ConvertBlock(context_, row, Matrix::Of(to, count), 1, count);
  }

  /// `samples` is [channels, taps, strip], so that its first two axes are the weights' last.
  void Sample(int64_t image, int64_t first, int64_t count, Real* samples) const {
    const auto rank = static_cast<int64_t>(window_.rank);
    routines::PointTaps<Real> points(context_, microkernels::Filter::kLinear, microkernels::Padding::kZeros,
                                     rank, strip_);
    const auto corners = context_.Scratch<Real>(rank * strip_);
    for (int64_t point = 0; point < count; ++point) {
      for (int64_t axis = rank - 1, rest = first + point; axis >= 0; rest /= window_[axis--].output)
        corners[axis * strip_ + point] =
            static_cast<Real>(window_[axis].PlaceOf(rest % window_[axis].output, 0));
    }
    const int64_t channels = channels_ / offset_groups_;
    for (int64_t group = 0; group < offset_groups_; ++group) {
      for (int64_t tap = 0; tap < window_.taps(); ++tap) {
        const int64_t row = (image * offset_groups_ + group) * window_.taps() + tap;
        if (row % 64 == 63) context_.CheckStop();
        points.Start(count);
        if (inputs_.Has(Op::kMask))
          Read(MatrixOf(Op::kMask, pixels_).From(row, first), count, points.weights());
        for (int64_t axis = 0, inner_taps = window_.taps(); axis < rank; ++axis) {
          inner_taps /= window_[axis].kernel;
          const auto reach =
              static_cast<Real>(tap / inner_taps % window_[axis].kernel * window_[axis].dilation);
          Real* coordinates = points.coordinates();
          Read(MatrixOf(Op::kOffset, pixels_).From(row * rank + axis, first), count, coordinates);
          for (int64_t point = 0; point < count; ++point)
            coordinates[point] += corners[axis * strip_ + point] + reach;
          points.AddAxis(window_[axis].input);
        }
        sampler_.Sample(points.sum(), points.taps(), image, {group * channels, (group + 1) * channels},
                        Matrix::Of(samples + tap * strip_, window_.taps() * strip_).From(group * channels));
      }
    }
  }

  void Multiply(const Real* samples, int64_t count, Real* totals) const {
    constexpr int64_t kDeepestStrip = 384;
    const int64_t filters = filters_ / groups_;
    for (int64_t filter = 0; filter < filters_; ++filter)
      std::fill_n(totals + filter * strip_, strip_, bias_[filter]);
    for (int64_t group = 0; group < groups_; ++group) {
      for (int64_t done = 0; done < depth_; done += kDeepestStrip) {
        if (group == 0 || done > 0) context_.CheckStop();
        gemm_.multiply({.a = weights_.From(group * filters, done).data,
                        .a_row_stride = depth_,
                        .a_depth_stride = 1,
                        .b = samples + (group * depth_ + done) * strip_,
                        .b_stride = strip_,
                        .c = totals + group * filters * strip_,
                        .c_stride = strip_,
                        .rows = filters,
                        .depth = std::min(kDeepestStrip, depth_ - done),
                        .columns = count,
                        .accumulate = true});
      }
    }
  }

  const Context& context_;
  const Inputs& inputs_;
  TensorView y_;
  routines::SlidingWindow window_;
  const microkernels::GemmMicrokernel& gemm_;
  int64_t channels_;
  int64_t filters_;
  int64_t groups_;
  int64_t offset_groups_;
  int64_t pixels_;
  int64_t depth_;  ///< Of one group's product.
  int64_t strip_;
  routines::ImageSampler sampler_;
  Matrix weights_;
  Context::Memory<Real> wide_weights_;
  Context::Memory<Real> bias_;
};

}  // namespace

void DeformConvOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const ImageShape image(inputs, kX, false);
  const Dims w = inputs[kW].shape();
  if (w.size() != inputs[kX].rank)
    Fail("w ", DimsText(w), " must have the rank of x ", DimsText(inputs[kX].shape()));
  const auto require_divisor = [](const char* name, int64_t groups, int64_t count, const char* counted) {
    if (groups < 1) Fail(name, " must be at least 1, not ", groups);
    if (IsKnown(count) && count % groups != 0)
      Fail(name, " ", groups, " does not divide the ", count, " ", counted);
  };
  require_divisor("group", attributes.group, image.channels, "channels of x");
  require_divisor("group", attributes.group, w[0], "filters of w");
  require_divisor("offset_group", attributes.offset_group, image.channels, "channels of x");
  if (IsKnown(image.channels) && !MayEqual(image.channels / attributes.group, w[1]))
    Fail("w ", DimsText(w), " must have ", image.channels / attributes.group, " channels, for the ",
         image.channels, " of x in ", attributes.group, " groups");
  const routines::SlidingWindow window = DeformedWindow(attributes, inputs);
  const auto require_shape = [&](size_t input, Dims shape) {
    if (inputs.Has(input) && !MayEqual(inputs[input].shape(), shape))
      Fail(inputs.NameOf(input), " must have shape ", DimsText(shape), ", not ",
           DimsText(inputs[input].shape()));
  };
  FixedShape samples;
  samples.Append(attributes.offset_group).Append(w.subspan(2));
  require_shape(kMask, image.With(CountOf(samples.view()), window).view());
  samples.Append(static_cast<int64_t>(window.rank));
  require_shape(kOffset, image.With(CountOf(samples.view()), window).view());
  require_shape(kB, w.first(1));
  outputs.Set(kY, inputs[kX].element_type, image.With(w[0], window).view());
}

void DeformConvOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                       Outputs& outputs) {
  const bool has_samples = inputs[kX].size() > 0;
  if (has_samples) routines::CheckPixelCount(inputs[kX].shape());
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  if (has_samples) {
    routines::VisitReal(y.element_type, [&]<class Real>(std::type_identity<Real>) {
      DeformedConvolution<Real>(context, attributes, inputs, y).Run();
    });
  } else if (inputs.Has(kB)) {
    Window bias(inputs[kB]);
    for (size_t axis = 2; axis < y.rank; ++axis) bias.Repeat(axis - 1, 1);
    CopyView(bias.BroadcastTo(y.shape()).view(), y);
  } else {
    Clear(y);
  }
}

}  // namespace opweave::ops
