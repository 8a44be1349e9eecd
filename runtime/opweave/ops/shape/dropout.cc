#include "opweave/ops/shape/dropout.h"

#include <random>

#include "opweave/base/convert.h"
#include "opweave/base/narrow_types.h"
#include "opweave/ops/common/numbers.h"

namespace opweave::ops {
namespace {

/// Draws what numpy.random.uniform draws after numpy.random.seed, which is how ONNX's reference defines it.
double Uniform(std::mt19937& random) {
  const auto high = static_cast<double>(random() >> 5);
  return (high * 0x1p26 + static_cast<double>(random() >> 6)) * 0x1p-53;
}

double DropoutRatio(const Inputs& inputs) {
  const TensorView& ratio = inputs[DropoutOp::kRatio];
  if (!inputs.Has(DropoutOp::kRatio)) return 0.5;
  if (!IsNarrowType(ratio.element_type)) return ReadReal(inputs, DropoutOp::kRatio);
  RequireOneElement(inputs, DropoutOp::kRatio);
  return ValuesOfBytes(ratio.element_type)[*ratio.as<uint8_t>()];
}

}  // namespace

void DropoutOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kOutput, inputs[kData].element_type, inputs[kData].shape());
  outputs.Set(kMask, kBool, inputs[kData].shape());
}

void DropoutOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                    Outputs& outputs) {
  const TensorView& data = inputs[kData];
  const bool training = inputs.Has(kTrainingMode) && ReadInteger(inputs, kTrainingMode) != 0;
  const double ratio = training ? DropoutRatio(inputs) : 0;
  if (!(ratio >= 0 && ratio < 1)) Fail("ratio must be at least 0 and below 1, not ", ratio);
  std::mt19937 random(ratio == 0 ? 0
                                 : (inputs.Has(kSeed) ? ReadInteger(inputs, kSeed) : std::random_device()()));
  const TensorView mask = outputs.Wants(kMask) ? outputs.Make(kMask) : TensorView{};
  if (ratio == 0) {
    if (outputs.Wants(kMask)) FillWithOnes(context, mask);
    return outputs.Share(kOutput, kData);
  }
  const TensorView target = outputs.Make(kOutput);
  // rescaled(at, keep) gives an element of the result, from keep(value).
  const auto drop = [&](auto* results, const auto& rescaled) {
    for (int64_t at = 0; at < data.size(); ++at) {
      const bool kept = Uniform(random) >= ratio;
      results[at] = rescaled(at, [&](double value) { return kept ? value / (1 - ratio) : 0; });
      if (outputs.Wants(kMask)) mask.as<bool>()[at] = kept;
    }
  };
  if (const int32_t type = data.element_type; IsNarrowType(type)) {
    return drop(target.as<uint8_t>(), [&](int64_t at, const auto& keep) {
      return EncodeNarrowFloat(type, scalar::RoundedToOdd(keep(ValuesOfBytes(type)[data.as<uint8_t>()[at]])));
    });
  }
  VisitFloatType(data.element_type, [&]<class T>(std::type_identity<T>) {
    drop(target.as<T>(), [&](int64_t at, const auto& keep) {
      return scalar::Convert<T>(keep(scalar::Widened(data.as<T>()[at])));
    });
  });
}

}  // namespace opweave::ops
