#include "opweave/ops/attention/attention.h"

#include <algorithm>
#include <optional>

#include "opweave/base/convert.h"
#include "opweave/base/strided_copy.h"
#include "opweave/op/joining.h"
#include "opweave/ops/common/caches.h"
#include "opweave/routines/attention/driver.h"
#include "opweave/routines/attention/shapes.h"

namespace opweave::ops {
namespace {

using routines::HeadsShape;
using routines::StandardMask;

void CheckAttentionSettings(const AttentionOp::Attributes& attributes, const Inputs& inputs) {
  const size_t rank = inputs[AttentionOp::kQ].rank;
  if (inputs[AttentionOp::kK].rank != rank || inputs[AttentionOp::kV].rank != rank)
    Fail("Q, K and V must have the same rank");
  const bool has_past = inputs.Has(AttentionOp::kPastKey);
  if (has_past != inputs.Has(AttentionOp::kPastValue)) Fail("past_key and past_value must be given together");
  if (has_past && inputs.Has(AttentionOp::kNonpadKvSeqlen))
    Fail("nonpad_kv_seqlen cannot be used with past_key and past_value");
  if (attributes.qk_matmul_output_mode < 0 || attributes.qk_matmul_output_mode > 3)
    Fail("qk_matmul_output_mode must be from 0 to 3, not ", attributes.qk_matmul_output_mode);
  if (attributes.left_window_size < -1)
    Fail("left_window_size must be -1 or more, not ", attributes.left_window_size);
  if (attributes.right_window_size < -1)
    Fail("right_window_size must be -1 or more, not ", attributes.right_window_size);
}

/// The shape of a cache once the fresh keys or values have joined it.
HeadsShape ShapeWithPast(const Inputs& inputs, size_t past, const HeadsShape& fresh, int32_t element_type) {
  if (!inputs.Has(past)) return fresh;
  if (inputs[past].rank != 4)
    Fail(inputs.NameOf(past), " must have rank 4, but has shape ", DimsText(inputs[past].shape()));
  const TensorView parts[] = {inputs[past], {nullptr, fresh.data(), nullptr, 4, element_type, Device::kCpu}};
  const FixedShape joined = WithPlace(inputs.NameOf(past), [&] { return JoinedShape(parts, 2, false); });
  return {joined.dims[0], joined.dims[1], joined.dims[2], joined.dims[3]};
}

/// How many keys a mask covers. Those past the end of a short one are hidden.
int64_t MaskedKeys(Dims mask, int64_t keys) {
  if (mask.empty()) return keys;
  return IsKnown(keys) && IsKnown(mask.back()) ? std::min(keys, mask.back()) : kUnknown;
}

int64_t WindowSide(int64_t size) {
  return size == -1 ? StandardMask::kUnbounded : std::min(size, StandardMask::kUnbounded);
}

Tensor IntegersAsFloats(const Context& context, const TensorView& integers) {
  const Tensor dense = context.CopyOf(integers);
  Tensor floats = context.NewTensor(kFloat32, dense.shape());
  VisitElementType(integers.element_type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::integral<T>)
      std::transform(dense.values<T>().begin(), dense.values<T>().end(), floats.view().as<float>(),
                     scalar::Convert<float, T>);
  });
  return floats;
}

/// `converted` keeps the values of a mask that was given as integers.
StandardMask ReadMask(const Context& context, const AttentionOp::Attributes& attributes, const Inputs& inputs,
                      Dims scores, Tensor& converted) {
  const int64_t keys = scores[3];
  StandardMask mask{.softcap = std::max(0.0F, attributes.softcap),
                    .values = {},
                    .left = WindowSide(attributes.left_window_size),
                    .right = attributes.is_causal ? 0 : WindowSide(attributes.right_window_size),
                    .past = inputs.Has(AttentionOp::kPastKey) ? inputs[AttentionOp::kPastKey].dims[2] : 0,
                    .queries = scores[2],
                    .limit = keys};
  if (inputs.Has(AttentionOp::kNonpadKvSeqlen)) {
    const TensorView& given = inputs[AttentionOp::kNonpadKvSeqlen];
    const std::span<const int64_t> lengths(given.as<int64_t>(), given.size());
    const auto fits = [keys](int64_t length) { return length >= 0 && length <= keys; };
    if (std::ssize(lengths) != scores[0] || !std::ranges::all_of(lengths, fits))
      Fail("nonpad_kv_seqlen must hold ", scores[0], " lengths from 0 to ", keys);
    mask.lengths = lengths.data();
  }
  if (!inputs.Has(AttentionOp::kAttnMask)) return mask;
  TensorView values = inputs[AttentionOp::kAttnMask];
  if (values.element_type != kBool && !IsFloatType(values.element_type)) {
    converted = IntegersAsFloats(context, values);
    values = converted.view();
  }
  mask.limit = MaskedKeys(values.shape(), keys);
  mask.values.emplace(values).BroadcastTo(HeadsShape{scores[0], scores[1], scores[2], mask.limit});
  return mask;
}

}  // namespace

void AttentionOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  CheckAttentionSettings(attributes, inputs);
  const HeadsShape k =
      routines::ShapeAsHeads(inputs[kK].shape(), "K", attributes.kv_num_heads, "kv_num_heads");
  const HeadsShape v =
      routines::ShapeAsHeads(inputs[kV].shape(), "V", attributes.kv_num_heads, "kv_num_heads");
  const HeadsShape q = routines::ShapeAsHeads(inputs[kQ].shape(), "Q", attributes.q_num_heads, "q_num_heads");
  const HeadsShape y = routines::InferAttention(q, k, v, attributes.softmax_precision);
  const int32_t type = inputs[kQ].element_type;
  const HeadsShape all_keys = ShapeWithPast(inputs, kPastKey, k, type);
  const HeadsShape all_values = ShapeWithPast(inputs, kPastValue, v, inputs[kV].element_type);
  if (!MayEqual(all_keys[2], all_values[2])) Fail("past_key and past_value must have the same length");

  const HeadsShape scores = {y[0], y[1], y[2], Merged(all_keys[2], all_values[2])};
  if (inputs.Has(kAttnMask)) {
    const Dims mask = inputs[kAttnMask].shape();
    if (!MayBroadcastTo(mask, HeadsShape{y[0], y[1], y[2], MaskedKeys(mask, scores[3])}))
      Fail("cannot broadcast attn_mask ", DimsText(mask), " to ", DimsText(scores));
  }
  const int64_t joined[] = {y[0], y[2], CountOf(std::array{y[1], y[3]})};
  outputs.Set(kY, type, inputs[kQ].rank == 4 ? Dims(y) : Dims(joined));
  outputs.Set(kPresentKey, type, all_keys);
  outputs.Set(kPresentValue, inputs[kV].element_type, all_values);
  outputs.Set(kQkMatmulOutput, type, scores);
}

void AttentionOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                      Outputs& outputs) {
  Tensor converted_mask;
  const StandardMask mask =
      ReadMask(context, attributes, inputs, outputs.ShapeOf(kQkMatmulOutput), converted_mask);
  const Window q = routines::AsHeads(inputs[kQ], "Q", attributes.q_num_heads, "q_num_heads");
  const Window k = routines::AsHeads(inputs[kK], "K", attributes.kv_num_heads, "kv_num_heads");
  const Window v = routines::AsHeads(inputs[kV], "V", attributes.kv_num_heads, "kv_num_heads");
  // A transposition that joins the heads again usually follows.
  const Window y = inputs[kQ].rank == 4
                       ? outputs.MakeWithAxesSwapped(kY, 1, 2)
                       : routines::AsHeads(outputs.Make(kY), "Y", q.shape()[1], "q_num_heads");
  std::optional<routines::ScoreProbe> probe;
  if (outputs.Wants(kQkMatmulOutput))
    probe = {outputs.Make(kQkMatmulOutput), attributes.qk_matmul_output_mode};

  Tensor spare_keys;
  Tensor spare_values;
  routines::AttentionProblem problem{
      q,
      FillCache(context, inputs[kPastKey], k, outputs, kPresentKey, spare_keys),
      FillCache(context, inputs[kPastValue], v, outputs, kPresentValue, spare_values),
      y,
      attributes.scale,
      attributes.softmax_precision};
  problem.in_float64 = problem.in_float64 || inputs[kAttnMask].element_type == kFloat64;
  // Only graphs and formulas can tell a narrower softmax from ours.
  problem.softmax_type = problem.in_float64 ? kFloat64 : kFloat32;
  routines::RunMaskedAttention(context, problem, mask, probe);
}

}  // namespace opweave::ops
