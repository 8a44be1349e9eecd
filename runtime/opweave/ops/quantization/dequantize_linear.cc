#include "opweave/ops/quantization/dequantize_linear.h"

#include "opweave/ops/common/scales.h"

namespace opweave::ops {

void DequantizeLinearOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ScalesAlong(inputs, attributes.axis, attributes.block_size);
  const int32_t type =
      attributes.output_dtype != kUndefinedType ? attributes.output_dtype : inputs[kXScale].element_type;
  if (!IsFloatType(type))
    Fail("output_dtype must name a type of float, but the output would be ", ElementTypeName(type));
  outputs.Set(kY, type, inputs[kX].shape());
}

void DequantizeLinearOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                             Outputs& outputs) {
  routines::Dequantize(context, inputs[kX], ScalesAlong(inputs, attributes.axis, attributes.block_size),
                       outputs.Make(kY));
}

}  // namespace opweave::ops
