#include "opweave/ops/quantization/pack.h"

#include "opweave/ops/common/packed_codes.h"

namespace opweave::ops {

void PackOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const CodePacking packing(attributes.bits, attributes.radix, attributes.group_size);
  const size_t axis = NormalAxis(attributes.axis, inputs[kX].rank);
  if (attributes.output_type != kUint8 && attributes.output_type != kUint32)
    Fail("output_type must be uint8 or uint32, not ", ElementTypeName(attributes.output_type));
  FixedShape shape;
  shape.Append(inputs[kX].shape());
  shape.dims[axis] = packing.WordsFor(shape.dims[axis], attributes.output_type);
  outputs.Set(kY, attributes.output_type, shape.view());
}

void PackOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& inputs,
                 Outputs& outputs) {
  const CodePacking packing(attributes.bits, attributes.radix, attributes.group_size);
  const size_t axis = NormalAxis(attributes.axis, inputs[kX].rank);
  const std::span codes(inputs[kX].as<uint8_t>(), inputs[kX].size());
  for (const uint8_t code : codes) {
    if (code >= packing.radix)
      Fail("the code ", int{code}, " is out of range: it must be below ", packing.radix);
  }
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  Clear(y);
  const AroundAxis from(inputs[kX].shape(), axis);
  const AroundAxis to(y.shape(), axis);
  for (int64_t row = 0; row < from.outer * from.inner; ++row) {
    for (int64_t first = 0, bit = 0; first < from.length; first += packing.group) {
      uint64_t number = 0;
      for (int64_t at = std::min(first + packing.group, from.length); at-- > first;)
        number = number * packing.radix +
                 codes[(row / from.inner * from.length + at) * from.inner + row % from.inner];
      for (const int64_t end = bit + packing.width; bit < end;) {
        const int64_t taken = std::min(8 - bit % 8, end - bit);
        y.as<uint8_t>()[ByteOfBit(to, InfoOf(y.element_type).bits / 8, row, bit)] |=
            static_cast<uint8_t>(number << (bit % 8));
        number >>= taken;
        bit += taken;
      }
    }
  }
}

}  // namespace opweave::ops
