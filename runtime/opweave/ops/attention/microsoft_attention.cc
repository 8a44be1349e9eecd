#include "opweave/ops/attention/microsoft_attention.h"

#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/padded_attention.h"
#include "opweave/ops/common/products.h"
#include "opweave/ops/common/shapes.h"
#include "opweave/routines/gemm_driver.h"

namespace opweave::ops {
namespace {

/// The columns of the query, the key and the value. Throws unless they suit the weights and the heads.
std::array<int64_t, 3> ProjectionWidths(const MicrosoftAttentionOp::Attributes& attributes, int64_t columns) {
  const Dims given = attributes.qkv_hidden_sizes;
  if (attributes.num_heads < 1) Fail("num_heads must be 1 or more, not ", attributes.num_heads);
  if (!given.empty() && given.size() != 3)
    Fail("qkv_hidden_sizes ", ShapeText(given), " must have three values");
  if (!IsKnown(columns)) return {kUnknown, kUnknown, kUnknown};
  const std::array widths = given.empty() ? std::array{columns / 3, columns / 3, columns / 3}
                                          : std::array{given[0], given[1], given[2]};
  const auto fits = [&](int64_t width) {
    return width >= 0 && width <= columns && width % attributes.num_heads == 0;
  };
  if (!std::ranges::all_of(widths, fits) || widths[0] != widths[1] || 2 * widths[0] + widths[2] != columns)
    Fail("the ", columns, " columns of the weights do not divide into ", ShapeText(widths), " for ",
         attributes.num_heads, " heads, with as many for the key as for the query");
  return widths;
}

}  // namespace

struct MicrosoftAttentionOp::State {
  Tensor packed;
};

void MicrosoftAttentionOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  RefuseInputs(inputs, {kPastSequenceLength});
  RequireSetting("do_rotary", attributes.do_rotary, 0);
  RequireSetting("rotary_embedding_dim", attributes.rotary_embedding_dim, 0);
  RequireSetting("past_present_share_buffer", attributes.past_present_share_buffer, 0);
  ExpectShape(inputs, kInput, "batch, length, inputs", {kUnknown, kUnknown, kUnknown});
  const Dims x = inputs[kInput].shape();
  ExpectShape(inputs, kWeights, "inputs, columns", {x[2], kUnknown});
  ExpectShape(inputs, kBias, "columns", {inputs[kWeights].dims[1]});
  const std::array widths = ProjectionWidths(attributes, inputs[kWeights].dims[1]);
  const int64_t size = IsKnown(widths[0]) ? widths[0] / attributes.num_heads : kUnknown;
  ExpectShape(inputs, kPast, "2, batch, heads, length, size",
              {2, x[0], attributes.num_heads, kUnknown, size});
  if (widths[2] != widths[0] && (inputs.Has(kPast) || outputs.count() > 1))
    Fail("a cache needs keys and values of one size");
  const int64_t past = inputs.Has(kPast) ? inputs[kPast].dims[3] : 0;
  outputs.Set(kOutput, inputs[kInput].element_type, std::array{x[0], x[1], widths[2]});
  outputs.Set(kPresent, inputs[kInput].element_type,
              std::array<int64_t, 5>{2, x[0], attributes.num_heads,
                                     IsKnown(past) && IsKnown(x[1]) ? past + x[1] : kUnknown, size});
}

std::shared_ptr<const MicrosoftAttentionOp::State> MicrosoftAttentionOp::Prepare(
    InstructionSet instruction_set, const Attributes& /*attributes*/, const Inputs& constants) {
  return PrepareProduct<State>(instruction_set, constants, kWeights);
}

void MicrosoftAttentionOp::Run(const Context& context, const State* state, const Attributes& attributes,
                               const Inputs& inputs, Outputs& outputs) {
  const TensorView& x = inputs[kInput];
  const Dims present = outputs.ShapeOf(kPresent);
  const int64_t past = present[3] - x.dims[1];
  const PaddedAttention attention(context, inputs, kMaskIndex, kAttentionBias,
                                  {present[1], present[2], x.dims[1], present[3]},
                                  attributes.mask_filter_value);
  Tensor projected =
      context.NewTensor(x.element_type, std::array{x.dims[0], x.dims[1], inputs[kWeights].dims[1]});
  routines::MatrixProduct product(x, inputs[kWeights], projected.view());
  if (inputs.Has(kBias)) product.SetAddend(inputs[kBias], 1);
  routines::RunGemm(context, product, state != nullptr ? &state->packed : nullptr);
  const std::array widths = ProjectionWidths(attributes, inputs[kWeights].dims[1]);
  const auto heads_of = [&](const TensorView& joined) {
    return routines::AsHeads(joined, "input", attributes.num_heads, "num_heads");
  };
  const auto part = [&](int64_t index) {
    return heads_of(Window(projected.view()).Narrow(2, index * widths[0], widths[index]).view());
  };
  std::array seen = {part(1), part(2)};
  Tensor spare;
  if (inputs.Has(kPast) || outputs.Wants(kPresent)) {
    if (!outputs.Wants(kPresent)) spare = context.NewTensor(x.element_type, present);
    const TensorView cache = outputs.Wants(kPresent) ? outputs.Make(kPresent) : spare.view();
    if (past > 0) CopyView(inputs[kPast], Window(cache).Narrow(3, 0, past).view(), context.TeamFor(cache));
    for (int64_t index = 0; index < 2; ++index) {
      CopyView(seen[index].view(), Window(cache).Select(0, index).Narrow(2, past, x.dims[1]).view());
      seen[index] = Window(cache).Select(0, index);
    }
  }
  attention.Run(part(0), seen[0], seen[1], heads_of(outputs.Make(kOutput)), attributes.scale,
                attributes.unidirectional, past);
  projected.Release();
}

}  // namespace opweave::ops
