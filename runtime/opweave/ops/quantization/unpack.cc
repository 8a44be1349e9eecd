#include "opweave/ops/quantization/unpack.h"

#include "opweave/ops/common/packed_codes.h"

namespace opweave::ops {

void UnpackOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const CodePacking packing(attributes.bits, attributes.radix, attributes.group_size);
  const size_t axis = NormalAxis(attributes.axis, inputs[kX].rank);
  FixedShape shape;
  shape.Append(inputs[kX].shape());
  const int64_t count = inputs.CanRead(kCount) ? ReadInteger(inputs, kCount) : kUnknown;
  if (inputs.CanRead(kCount) &&
      (count < 0 || !MayEqual(shape.dims[axis], packing.WordsFor(count, inputs[kX].element_type))))
    Fail("count ", count, " does not fit the words along axis ", attributes.axis, " of ",
         DimsText(shape.view()));
  shape.dims[axis] = count;
  outputs.Set(kY, kUint8, shape.view());
}

void UnpackOp::Run(const Context& /*context*/, const Attributes& attributes, const Inputs& inputs,
                   Outputs& outputs) {
  const CodePacking packing(attributes.bits, attributes.radix, attributes.group_size);
  const size_t axis = NormalAxis(attributes.axis, inputs[kX].rank);
  const TensorView& x = inputs[kX];
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  const AroundAxis from(x.shape(), axis);
  const AroundAxis to(y.shape(), axis);
  for (int64_t row = 0; row < to.outer * to.inner; ++row) {
    for (int64_t first = 0, bit = 0; first < to.length; first += packing.group) {
      uint64_t number = 0;
      for (int64_t done = 0; done < packing.width;) {
        const int64_t taken = std::min(8 - bit % 8, packing.width - done);
        const uint64_t byte = x.as<uint8_t>()[ByteOfBit(from, InfoOf(x.element_type).bits / 8, row, bit)];
        number |= (byte >> (bit % 8) & ((1U << taken) - 1)) << done;
        done += taken;
        bit += taken;
      }
      for (int64_t at = first; at < std::min(first + packing.group, to.length); ++at, number /= packing.radix)
        y.as<uint8_t>()[(row / to.inner * to.length + at) * to.inner + row % to.inner] =
            number % packing.radix;
    }
  }
}

}  // namespace opweave::ops
