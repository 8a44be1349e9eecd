#include "opweave/ops/signal/mel_weight_matrix.h"

#include <algorithm>
#include <cmath>

#include "opweave/ops/common/signal_weights.h"

namespace opweave::ops {
namespace {

int64_t ReadAtLeast(const Inputs& inputs, size_t input, int64_t least) {
  const int64_t value = ReadInteger(inputs, input);
  if (value < least) Fail(inputs.NameOf(input), " must be at least ", least, ", but is ", value);
  return value;
}

/// The bins of the triangles' corners, which are equally spaced in log(1 + hertz / 700). As in ONNX's
/// reference, the last corner is one step short of the upper edge.
class MelCorners {
 public:
  explicit MelCorners(const Inputs& inputs)
      : rate_(static_cast<double>(ReadAtLeast(inputs, Op::kSampleRate, 1))),
        bins_per_rate_(ReadReal(inputs, Op::kDftLength) + 1) {
    const double lower = ReadReal(inputs, Op::kLowerEdgeHertz);
    const double upper = ReadReal(inputs, Op::kUpperEdgeHertz);
    const auto bins = static_cast<double>(ReadInteger(inputs, Op::kDftLength) >> 1) + 1;
    const auto is_in_spectrum = [&](double hertz) {
      return hertz >= 0 && hertz * bins_per_rate_ <= bins * rate_;
    };
    if (!is_in_spectrum(lower) || !is_in_spectrum(upper) || lower > upper) {
      Fail("the edges must rise from 0 to half the sample_rate of ", rate_, ", but are ", lower, " and ",
           upper);
    }
    first_ = std::log1p(lower / kBreakHertz);
    step_ = (std::log1p(upper / kBreakHertz) - first_) / (ReadReal(inputs, Op::kNumMelBins) + 2);
  }

  int64_t operator[](int64_t corner) const {
    const double hertz = kBreakHertz * std::expm1(first_ + static_cast<double>(corner) * step_);
    return static_cast<int64_t>(bins_per_rate_ * hertz / rate_);
  }

 private:
  using Op = MelWeightMatrixOp;
  static constexpr double kBreakHertz = 700;

  double rate_;
  double bins_per_rate_;
  double first_;
  double step_;
};

}  // namespace

void MelWeightMatrixOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  for (size_t input = 0; input < inputs.size(); ++input) RequireOneElement(inputs, input);
  const int64_t shape[] = {inputs.CanRead(kDftLength) ? ReadAtLeast(inputs, kDftLength, 0) / 2 + 1 : kUnknown,
                           inputs.CanRead(kNumMelBins) ? ReadAtLeast(inputs, kNumMelBins, 0) : kUnknown};
  outputs.Set(kOutput, CheckedOutputDatatype(attributes.output_datatype), shape);
}

void MelWeightMatrixOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                            Outputs& outputs) {
  constexpr int64_t kBinsPerCheck = 1 << 16;
  const MelCorners corners(inputs);
  const TensorView target = outputs.Make(kOutput);
  Clear(target, context.TeamFor(target));
  const int64_t bands = target.dims[1];
  for (int64_t band = 0; band < bands; ++band) {
    const int64_t left = corners[band];
    const int64_t peak = corners[band + 1];
    const int64_t right = corners[band + 2];
    for (int64_t bin = left; bin <= std::min(right, target.dims[0] - 1); ++bin) {
      if ((bin - left) % kBinsPerCheck == 0) context.CheckStop();
      const int64_t foot = bin < peak ? left : right;
      const double weight = bin == peak ? 1
                                        : static_cast<double>(std::abs(bin - foot)) /
                                              static_cast<double>(std::abs(peak - foot));
      StoreWeight(target, bin * bands + band, weight);
    }
  }
}

}  // namespace opweave::ops
