#include "opweave/ops/quantization/gather_block_quantized.h"

#include "opweave/ops/common/indices.h"
#include "opweave/ops/common/scales.h"
#include "opweave/routines/floats.h"

namespace opweave::ops {
namespace {

class BlockedData {
 public:
  using Op = GatherBlockQuantizedOp;

  /// Checks the shapes, whose lengths may be unknown.
  BlockedData(const Op::Attributes& attributes, const Inputs& inputs)
      : inputs_(inputs),
        axis_(NormalAxis(attributes.quantize_axis, inputs[Op::kData].rank)),
        bits_(inputs[Op::kData].element_type == kUint8 ? attributes.bits : 8),
        block_(attributes.block_size > 0 ? attributes.block_size : INT64_MAX / 2) {
    if (bits_ != 2 && bits_ != 4 && bits_ != 8) Fail("bits must be 2, 4 or 8, not ", bits_);
    if (attributes.block_size < 0 || attributes.block_size > INT32_MAX)
      Fail("block_size cannot be ", attributes.block_size);
    RequireZeroOf(inputs, Op::kData, Op::kZeroPoints);
    shape.Append(inputs[Op::kData].shape());
    if (bits_ < 8 && axis_ + 1 != shape.rank)
      Fail("quantize_axis must be the last for packed data, not ", attributes.quantize_axis);
    shape.dims[axis_] = CountOf(std::array{shape.dims[axis_], 8 / bits_});
    FixedShape expected = shape;
    expected.dims[axis_] = IsKnown(shape.dims[axis_]) ? DivideUp(shape.dims[axis_], block_) : kUnknown;
    for (const size_t input : {Op::kScales, Op::kZeroPoints}) {
      if (inputs.Has(input) && !MayEqual(inputs[input].shape(), expected.view()))
        Fail(inputs.NameOf(input), " has shape ", DimsText(inputs[input].shape()), ", but the data needs ",
             DimsText(expected.view()));
      if (IsKnown(expected.dims[axis_])) expected.dims[axis_] = DivideUp(expected.dims[axis_] * bits_, 8);
    }
  }

  /// Dequantises some consecutive elements.
  void Read(int64_t first, int64_t count, float* to, InstructionSet instruction_set) const {
    const AroundAxis around(shape.view(), axis_);
    const int64_t blocks = DivideUp(around.length, block_);
    const float usual_zero =
        inputs_[Op::kData].element_type == kUint8 ? static_cast<float>(1 << (bits_ - 1)) : 0;
    for (const int64_t end = first + count; first < end;) {
      const int64_t place = first / around.inner % around.length;
      const auto index_among = [&](int64_t length) {
        return (first / around.inner / around.length * length + place / block_) * around.inner +
               first % around.inner;
      };
      float scale = 0;
      routines::ReadFloats(inputs_[Op::kScales], index_among(blocks), 1, &scale, instruction_set);
      const float zero = inputs_.Has(Op::kZeroPoints)
                             ? CodeAt(Op::kZeroPoints, index_among(RoundUp(blocks, 8 / bits_)))
                             : usual_zero;
      const int64_t run =
          around.inner > 1 ? 1 : std::min({end - first, block_ - place % block_, around.length - place});
      for (int64_t at = 0; at < run; ++at) *to++ = (CodeAt(Op::kData, first++) - zero) * scale;
    }
  }

  FixedShape shape;  ///< Unpacked.

 private:
  float CodeAt(size_t input, int64_t index) const {
    return values_[inputs_[input].as<uint8_t>()[index * bits_ / 8] >> (index * bits_ % 8) &
                   ((1 << bits_) - 1)];
  }

  const Inputs& inputs_;
  const std::array<float, 256>& values_ = ValuesOfBytes(inputs_[Op::kData].element_type);
  size_t axis_;
  int64_t bits_;
  int64_t block_;
};

}  // namespace

void GatherBlockQuantizedOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const BlockedData data(attributes, inputs);
  const size_t axis = NormalAxis(attributes.gather_axis, data.shape.rank);
  FixedShape shape;
  shape.Append(data.shape.view().first(axis));
  shape.Append(inputs[kIndices].shape());
  shape.Append(data.shape.view().subspan(axis + 1));
  outputs.Set(kOutput, inputs[kScales].element_type, shape.view());
}

void GatherBlockQuantizedOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                                 Outputs& outputs) {
  const BlockedData data(attributes, inputs);
  const size_t axis = NormalAxis(attributes.gather_axis, data.shape.rank);
  const AroundAxis around(data.shape.view(), axis);
  const int64_t count = inputs[kIndices].size();
  for (int64_t at = 0; at < count; ++at) PositionAt(inputs[kIndices], at, axis, around.length);
  const TensorView y = outputs.Make(kOutput);
  if (y.size() == 0) return;
  const routines::RunConverter store(kFloat32, y.element_type, context.instruction_set());
  context.TeamFor(y).ForRanges(around.outer * count, [&](int64_t begin, int64_t end) {
    const auto values = context.Scratch<float>(around.inner);
    for (int64_t slice = begin; slice < end; ++slice) {
      context.CheckStop();
      const int64_t position = PositionAt(inputs[kIndices], slice % count, axis, around.length);
      data.Read((slice / count * around.length + position) * around.inner, around.inner, values.data(),
                context.instruction_set());
      store(values.data(), 0, y.data, slice * around.inner, around.inner);
    }
  });
}

}  // namespace opweave::ops
