#include "opweave/ops/ml/feature_vectorizer.h"

#include <algorithm>

#include "opweave/ops/common/numbers.h"

namespace opweave::ops {

void FeatureVectorizerOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (attributes.inputdimensions.size() != inputs.size())
    Fail("inputdimensions has ", attributes.inputdimensions.size(), " entries for ", inputs.size(),
         " inputs");
  int64_t shape[] = {kUnknown, 0};
  for (size_t input = 0; input < inputs.size(); ++input) {
    const int64_t rows = inputs[input].rank > 1 ? inputs[input].dims[0] : 1;
    if (!MayEqual(rows, shape[0]))
      Fail("input ", input, " has ", rows, " rows, but those before it have ", shape[0]);
    shape[0] = Merged(shape[0], rows);
    const int64_t columns = attributes.inputdimensions[input];
    if (columns < 0 || __builtin_add_overflow(shape[1], columns, &shape[1]))
      Fail("inputdimensions has ", columns);
  }
  outputs.Set(kY, kFloat32, shape);
}

void FeatureVectorizerOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                              Outputs& outputs) {
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  Clear(y, context.TeamFor(y));
  float* left = y.as<float>();
  for (size_t input = 0; input < inputs.size(); left += attributes.inputdimensions[input++]) {
    const int64_t columns = inputs[input].size() / y.dims[0];
    for (int64_t row = 0; row < y.dims[0]; ++row)
      ReadNumbers(inputs[input], row * columns, std::min(columns, attributes.inputdimensions[input]),
                  left + row * y.dims[1]);
  }
}

}  // namespace opweave::ops
