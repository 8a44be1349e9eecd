#include "opweave/ops/common/dft.h"

#include <array>

#include "opweave/routines/fourier.h"

namespace opweave::ops {
namespace {

constexpr size_t kDftData = 0;
constexpr size_t kDftLength = 1;

size_t DftAxis(int64_t axis, Dims shape) {
  if (shape.size() < 2 || !(MayEqual(shape.back(), 1) || shape.back() == 2)) {
    Fail("the input must have rank 2 or more and a last axis of 1 or 2, but has shape ", DimsText(shape));
  }
  const size_t normal = NormalAxis(axis, shape.size());
  if (normal == shape.size() - 1) {
    Fail("axis ", axis, " is the last of ", DimsText(shape), ", which holds the real and imaginary parts");
  }
  return normal;
}

/// Negative if it is not known yet.
int64_t DftLength(const DftOptions& options, const Inputs& inputs, int64_t samples) {
  if (inputs.Has(kDftLength)) {
    RequireOneElement(inputs, kDftLength);
    if (!inputs.CanRead(kDftLength)) return kUnknown;
    const int64_t length = ReadInteger(inputs, kDftLength);
    if (length < 1) Fail("dft_length must be at least 1, but is ", length);
    return length;
  }
  const bool is_to_real = options.inverse && options.onesided;
  if (!IsKnown(samples)) return is_to_real ? kUnknown : samples;
  if (samples < (is_to_real ? 2 : 1) || samples > INT64_MAX / 2) {
    Fail("an axis of length ", samples, " gives no dft_length to take by default");
  }
  return is_to_real ? 2 * (samples - 1) : samples;
}

/// A dense tensor as the lines along one axis.
class LinesAlong {
 public:
  LinesAlong(const TensorView& tensor, size_t axis) : tensor_(tensor) {
    const Dims shape = tensor.shape();
    const int64_t inner = ElementCount(shape.subspan(axis + 1, shape.size() - axis - 2));
    dims_ = {ElementCount(shape.first(axis)), inner, shape[axis], shape.back()};
    strides_ = {shape[axis] * inner * shape.back(), shape.back(), inner * shape.back(), 1};
  }

  TensorView view() const {
    return {tensor_.data, dims_.data(), strides_.data(), 4, tensor_.element_type, tensor_.device};
  }

 private:
  TensorView tensor_;
  std::array<int64_t, 4> dims_;
  std::array<int64_t, 4> strides_;
};

}  // namespace

void InferDft(const DftOptions& options, const Inputs& inputs, OutputFacts& outputs) {
  const Dims input = inputs[kDftData].shape();
  const size_t axis = DftAxis(options.axis, input);
  if (options.onesided && !MayEqual(input.back(), options.inverse ? 2 : 1)) {
    Fail("a one-sided ", options.inverse ? "inverse takes complex" : "transform takes real",
         " numbers, but the input has shape ", DimsText(input));
  }
  const int64_t length = DftLength(options, inputs, input[axis]);
  const int64_t half = IsKnown(length) ? length / 2 + 1 : kUnknown;
  FixedShape shape;
  shape.Append(input.first(input.size() - 1)).Append(options.onesided && options.inverse ? 1 : 2);
  shape.dims[axis] = options.onesided && !options.inverse ? half : length;
  outputs.Set(0, inputs[kDftData].element_type, shape.view());
}

void RunDft(const Context& context, const DftOptions& options, const Inputs& inputs, Outputs& outputs) {
  const TensorView& source = inputs[kDftData];
  const size_t axis = DftAxis(options.axis, source.shape());
  const TensorView target = outputs.Make(0);
  if (target.size() == 0) return;
  routines::TransformLines(
      context, {.length = DftLength(options, inputs, source.dims[axis]), .inverse = options.inverse},
      LinesAlong(source, axis).view(), LinesAlong(target, axis).view());
}

}  // namespace opweave::ops
