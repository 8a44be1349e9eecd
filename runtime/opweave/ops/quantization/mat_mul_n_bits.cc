#include "opweave/ops/quantization/mat_mul_n_bits.h"

#include <bit>
#include <optional>

#include "opweave/op/unsupported.h"
#include "opweave/routines/quantized/block_product.h"
#include "opweave/routines/staging.h"

namespace opweave::ops {
namespace {

void CheckBlockTensors(const MatMulNBitsOp::Attributes& attributes, const Inputs& inputs) {
  constexpr int64_t kLargest = int64_t{1} << 30;
  const int64_t bits = attributes.bits;
  const int64_t block = attributes.block_size;
  if (attributes.weight_prepacked != 0)
    throw Unsupported(Concat("weight_prepacked ", attributes.weight_prepacked, " is not supported"));
  if (bits != 2 && bits != 4 && bits != 8) Fail("bits must be 2, 4 or 8, not ", bits);
  if (block < 16 || block > kLargest || !std::has_single_bit(static_cast<uint64_t>(block)))
    Fail("block_size must be a power of two from 16, not ", block);
  if (attributes.accuracy_level < 0 || attributes.accuracy_level > 4)
    Fail("accuracy_level must be from 0 to 4, not ", attributes.accuracy_level);
  if (std::min(attributes.k, attributes.n) < 0 || std::max(attributes.k, attributes.n) > kLargest)
    Fail("K and N must be from 0 to ", kLargest, ", but are ", attributes.k, " and ", attributes.n);
  const int64_t blocks = DivideUp(attributes.k, block);
  // Older files have these as flat lists.
  const auto expect = [&](size_t input, std::initializer_list<int64_t> shape) {
    const Dims given = inputs[input].shape();
    if (inputs.Has(input) && (!MayEqual(CountOf(given), CountOf(shape)) ||
                              (given.size() > 1 && !MayEqual(given[0], attributes.n))))
      Fail(inputs.NameOf(input), " has shape ", DimsText(given), ", but K ", attributes.k, ", N ",
           attributes.n, ", bits ", bits, " and block_size ", block, " need ", DimsText(shape));
  };
  expect(MatMulNBitsOp::kB, {attributes.n, blocks, block * bits / 8});
  expect(MatMulNBitsOp::kScales, {attributes.n, blocks});
  expect(MatMulNBitsOp::kZeroPoints,
         {attributes.n,
          inputs[MatMulNBitsOp::kZeroPoints].element_type == kUint8 ? DivideUp(blocks * bits, 8) : blocks});
}

}  // namespace

struct MatMulNBitsOp::State {
  State(const Attributes& attributes, const Inputs& inputs, InstructionSet instruction_set)
      : weights({attributes.k, attributes.n, attributes.bits, attributes.block_size, inputs[kB],
                 inputs[kScales], inputs[kZeroPoints]},
                instruction_set) {}

  routines::BlockWeights weights;
};

void MatMulNBitsOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  if (inputs.Has(kGIdx)) throw Unsupported("g_idx is not supported; quantise the model without reordering");
  CheckBlockTensors(attributes, inputs);
  const Dims a = inputs[kA].shape();
  if (a.empty() || !MayEqual(a.back(), attributes.k))
    Fail("a has shape ", DimsText(a), ", but K is ", attributes.k);
  if (inputs.Has(kBias) && !MayEqual(inputs[kBias].shape(), {&attributes.n, 1}))
    Fail("bias has shape ", DimsText(inputs[kBias].shape()), ", but N is ", attributes.n);
  FixedShape shape;
  shape.Append(a.first(a.size() - 1));
  shape.Append(attributes.n);
  outputs.Set(kY, inputs[kA].element_type, shape.view());
}

std::shared_ptr<const MatMulNBitsOp::State> MatMulNBitsOp::Prepare(InstructionSet instruction_set,
                                                                   const Attributes& attributes,
                                                                   const Inputs& constants) {
  try {
    CheckBlockTensors(attributes, constants);
  } catch (const Error&) {
    return nullptr;  // Infer reports it.
  }
  return std::make_shared<State>(attributes, constants, instruction_set);
}

void MatMulNBitsOp::Run(const Context& context, const State* state, const Attributes& attributes,
                        const Inputs& inputs, Outputs& outputs) {
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;
  std::optional<State> packed;
  if (state == nullptr) state = &packed.emplace(attributes, inputs, context.instruction_set());
  const routines::Staged a(inputs[kA], context.instruction_set(), context.TeamFor(inputs[kA]));
  const routines::Staged bias(inputs[kBias], context.instruction_set(), {});
  const routines::Staged result(y);
  routines::RunBlockProduct(context, state->weights, reinterpret_cast<float*>(a.data()),
                            y.size() / attributes.n, reinterpret_cast<float*>(bias.data()),
                            reinterpret_cast<float*>(result.data()), attributes.accuracy_level == 4,
                            result.is_copy() ? nullptr : context.Epilogue(attributes.n));
  result.CopyTo(y, context.instruction_set(), context.TeamFor(y));
}

}  // namespace opweave::ops
