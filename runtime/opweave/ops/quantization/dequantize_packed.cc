#include "opweave/ops/quantization/dequantize_packed.h"

#include "opweave/routines/floats.h"
#include "opweave/routines/quantized/gguf.h"

namespace opweave::ops {

void DequantizePackedOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const routines::GgufFormat& format = routines::GgufFormatNamed(attributes.format);
  if (!IsFloatType(attributes.output_dtype))
    Fail("output_dtype must be a type of float, not ", ElementTypeName(attributes.output_dtype));
  const int64_t count = CheckedElementCount(attributes.shape);
  if (attributes.shape.empty() || attributes.shape.back() % format.elements != 0)
    Fail("the last length of shape ", ShapeText(attributes.shape), " must be a multiple of ",
         format.elements);
  const int64_t bytes = count / format.elements * format.bytes;
  if (!MayEqual(inputs[kX].shape(), {&bytes, 1}))
    Fail("x must be a list of ", bytes, " bytes, but has shape ", DimsText(inputs[kX].shape()));
  outputs.Set(kY, attributes.output_dtype, attributes.shape);
}

void DequantizePackedOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                             Outputs& outputs) {
  const routines::GgufFormat& format = routines::GgufFormatNamed(attributes.format);
  const TensorView y = outputs.Make(kY);
  const routines::RunConverter store(kFloat32, y.element_type, context.instruction_set());
  context.TeamFor(y).ForRanges(y.size() / format.elements, [&](int64_t begin, int64_t end) {
    const auto values = context.Scratch<float>(format.elements);
    for (int64_t block = begin; block < end; ++block) {
      for (int at = 0; at < format.elements; ++at)
        values[at] = format.element({inputs[kX].as<uint8_t>() + block * format.bytes}, at);
      store(values.data(), 0, y.data, block * format.elements, format.elements);
    }
  });
}

}  // namespace opweave::ops
