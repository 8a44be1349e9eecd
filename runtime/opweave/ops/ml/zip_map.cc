#include "opweave/ops/ml/zip_map.h"

#include "opweave/ops/common/scores.h"
#include "opweave/ops/common/vocabulary.h"

namespace opweave::ops {

void ZipMapOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& /*outputs*/) {
  const int64_t labels = ClassLabels(attributes.classlabels_int64s, attributes.classlabels_strings).count();
  CountRows(inputs);
  if (!MayEqual(inputs[kX].shape().back(), labels))
    Fail("there are ", labels, " labels, but x has shape ", DimsText(inputs[kX].shape()));
}

void ZipMapOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  Tensor keys = EitherList("classlabels_int64s", attributes.classlabels_int64s, "classlabels_strings",
                           attributes.classlabels_strings);
  Tensor values = inputs.ValueOf(kX).tensor().Reshaped({CountRows(inputs), keys.size()});
  outputs.Return(kZ, Map{std::move(keys), std::move(values)});
}

}  // namespace opweave::ops
