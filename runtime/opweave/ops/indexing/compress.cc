#include "opweave/ops/indexing/compress.h"

#include <algorithm>

#include "opweave/ops/common/slices.h"

namespace opweave::ops {
namespace {

int64_t CountTruths(const TensorView& condition) {
  return condition.size() -
         std::count(condition.as<uint8_t>(), condition.as<uint8_t>() + condition.size(), 0);
}

}  // namespace

void CompressOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& condition = inputs[kCondition];
  if (condition.rank != 1) Fail("condition must be a list, but has shape ", DimsText(condition.shape()));
  const int64_t chosen = inputs.CanRead(kCondition) ? CountTruths(condition) : kUnknown;
  outputs.Set(kOutput, inputs[kInput].element_type,
              Slices(inputs[kInput], attributes.axis).ShapeFor(chosen).view());
}

void CompressOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                     Outputs& outputs) {
  const Slices slices(inputs[kInput], attributes.axis);
  const auto* condition = inputs[kCondition].as<uint8_t>();
  const Runs runs(context, CountTruths(inputs[kCondition]), slices.layout().inner);
  for (int64_t at = 0, chosen = 0; chosen < runs.count; ++at) {
    runs.starts[chosen] = at;
    chosen += condition[at] != 0 ? 1 : 0;
  }
  if (runs.count > 0 && runs.starts[runs.count - 1] >= slices.count())
    Fail("condition is true at ", runs.starts[runs.count - 1], ", but there are only ", slices.count(),
         " to choose from");
  slices.Gather(context, runs, outputs);
}

}  // namespace opweave::ops
