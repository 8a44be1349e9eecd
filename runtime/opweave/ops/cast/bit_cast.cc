#include "opweave/ops/cast/bit_cast.h"

#include <algorithm>

#include "opweave/base/strided_copy.h"

namespace opweave::ops {

void BitCastOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const int32_t from = inputs[kInput].element_type;
  if (InfoOf(from).bits != InfoOf(attributes.to).bits)
    Fail("cannot read ", ElementTypeName(from), " as ", ElementTypeName(attributes.to),
         ", which has another width");
  outputs.Set(kOutput, attributes.to, inputs[kInput].shape());
}

void BitCastOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                    Outputs& outputs) {
  TensorView source = inputs[kInput];
  const TensorView target = outputs.Make(kOutput);
  if (const unsigned bits = InfoOf(attributes.to).bits; bits < 8) {
    // The unused bits of a byte may repeat a sign.
    std::transform(source.as<uint8_t>(), source.as<uint8_t>() + source.size(), target.as<uint8_t>(),
                   [bits](uint8_t code) { return code & ((1U << bits) - 1); });
    return;
  }
  source.element_type = attributes.to;
  CopyView(source, target, context.TeamFor(target));
}

}  // namespace opweave::ops
