#include "opweave/ops/attention/multi_head_attention.h"

#include "opweave/ops/common/caches.h"
#include "opweave/ops/common/padded_attention.h"
#include "opweave/ops/common/shapes.h"
#include "opweave/routines/attention/shapes.h"
#include "opweave/routines/floats.h"

namespace opweave::ops {
namespace {

/// Adds the bias from element `first` on to each row.
Tensor WithBias(const Context& context, const TensorView& x, const TensorView& bias, int64_t first) {
  Tensor sum = context.NewTensor(x.element_type, x.shape());
  if (sum.size() == 0) return sum;
  const int64_t length = x.shape().back();
  const routines::RunConverter load(x.element_type, kFloat32, context.instruction_set());
  const routines::RunConverter store(kFloat32, x.element_type, context.instruction_set());
  context.TeamFor(x).ForRanges(x.size() / length, [&](int64_t begin, int64_t end) {
    const auto memory = context.Scratch<float>(2 * length);
    float* const values = memory.data();
    load(bias.data, first, values, length, length);
    for (int64_t row = begin; row < end; ++row) {
      load(x.data, row * length, values, 0, length);
      std::transform(values, values + length, values + length, values, std::plus());
      store(values, 0, sum.view().data, row * length, length);
    }
  });
  return sum;
}

}  // namespace

void MultiHeadAttentionOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  RefuseInputs(inputs, {kPastSequenceLength, kCacheIndirection});
  ExpectShape(inputs, kQuery, "batch, length, heads * size", {kUnknown, kUnknown, kUnknown});
  const auto heads_of = [&](size_t input) {
    return routines::ShapeAsHeads(inputs[input].shape(), inputs.NameOf(input), attributes.num_heads,
                                  "num_heads");
  };
  const routines::HeadsShape q = heads_of(kQuery);
  routines::HeadsShape k = heads_of(kKey);
  routines::HeadsShape v = heads_of(kValue);
  const routines::HeadsShape y = routines::InferAttention(q, k, v, kUndefinedType);
  if (!MayEqual(k[1], q[1])) Fail("the key has ", k[1], " heads, but num_heads is ", q[1]);
  ExpectShape(inputs, kBias, "heads * (2 * size + value size)",
              {IsKnown(q[3]) && IsKnown(v[3]) ? q[1] * (2 * q[3] + v[3]) : kUnknown});
  if (inputs.Has(kPastKey) != inputs.Has(kPastValue)) Fail("past_key and past_value must be given together");
  ExpectShape(inputs, kPastKey, "batch, heads, length, size", {k[0], k[1], kUnknown, k[3]});
  const int64_t past = inputs.Has(kPastKey) ? inputs[kPastKey].dims[2] : 0;
  ExpectShape(inputs, kPastValue, "batch, heads, length, size", {v[0], v[1], past, v[3]});
  k[2] = v[2] = IsKnown(past) && IsKnown(k[2]) ? past + k[2] : kUnknown;
  const int32_t type = inputs[kQuery].element_type;
  outputs.Set(kOutput, type, std::array{y[0], y[2], CountOf(std::array{y[1], y[3]})});
  outputs.Set(kPresentKey, type, k);
  outputs.Set(kPresentValue, type, v);
}

void MultiHeadAttentionOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                               Outputs& outputs) {
  const Dims cache = outputs.ShapeOf(kPresentKey);
  const PaddedAttention attention(context, inputs, kKeyPaddingMask, kAttentionBias,
                                  {cache[0], cache[1], inputs[kQuery].dims[1], cache[2]},
                                  attributes.mask_filter_value);
  Tensor biased[3];
  int64_t used_bias = 0;
  const auto heads_of = [&](size_t input) {
    // Keys and values that have their heads apart come from an earlier call, which added the bias.
    const bool adds = inputs.Has(kBias) && inputs[input].rank == 3;
    if (adds) biased[input] = WithBias(context, inputs[input], inputs[kBias], used_bias);
    const Window heads = routines::AsHeads(adds ? biased[input].view() : inputs[input], inputs.NameOf(input),
                                           attributes.num_heads, "num_heads");
    used_bias += heads.shape()[1] * heads.shape()[3];
    return heads;
  };
  const Window q = heads_of(kQuery);
  Tensor spares[2];
  const Window k = FillCache(context, inputs[kPastKey], heads_of(kKey), outputs, kPresentKey, spares[0]);
  const Window v =
      FillCache(context, inputs[kPastValue], heads_of(kValue), outputs, kPresentValue, spares[1]);
  attention.Run(
      q, k, v, routines::AsHeads(outputs.Make(kOutput), "output", attributes.num_heads, "num_heads"),
      attributes.scale, attributes.unidirectional, inputs.Has(kPastKey) ? inputs[kPastKey].dims[2] : 0);
  for (Tensor& tensor : biased) tensor.Release();
}

}  // namespace opweave::ops
