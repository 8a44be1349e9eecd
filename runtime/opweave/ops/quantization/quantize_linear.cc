#include "opweave/ops/quantization/quantize_linear.h"

#include "opweave/ops/common/scales.h"

namespace opweave::ops {

void QuantizeLinearOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ScalesAlong(inputs, attributes.axis, attributes.block_size);
  const int32_t asked = attributes.output_dtype;
  const int32_t type =
      inputs.Has(kYZeroPoint) ? inputs[kYZeroPoint].element_type : (asked != kUndefinedType ? asked : kUint8);
  if (asked != kUndefinedType && asked != type)
    Fail("output_dtype is ", ElementTypeName(asked), ", but y_zero_point is ", ElementTypeName(type));
  if ((inputs.row().outputs[kY].allowed_types & TypeSet(type)) == 0)
    Fail("output_dtype cannot be ", ElementTypeName(type));
  if (attributes.precision != kUndefinedType && !IsFloatType(attributes.precision))
    Fail("precision must be a type of float, not ", ElementTypeName(attributes.precision));
  outputs.Set(kY, type, inputs[kX].shape());
}

void QuantizeLinearOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                           Outputs& outputs) {
  routines::Quantize(
      context, inputs[kX], ScalesAlong(inputs, attributes.axis, attributes.block_size), outputs.Make(kY),
      attributes.precision != kUndefinedType ? attributes.precision : inputs[kYScale].element_type,
      {attributes.saturate});
}

}  // namespace opweave::ops
