#include "opweave/ops/attention/linear_attention.h"

#include <algorithm>
#include <cmath>

#include "opweave/microkernels/exponentials.h"
#include "opweave/microkernels/linear_attention.h"
#include "opweave/ops/common/shapes.h"
#include "opweave/routines/floats.h"
#include "opweave/routines/staging.h"

namespace opweave::ops {
namespace {

/// The heads and their widths, which may be unknown before a run.
struct LinearHeads {
  LinearHeads(const LinearAttentionOp::Attributes& attributes, const Inputs& inputs)
      : queries(attributes.q_num_heads),
        keys(attributes.kv_num_heads),
        states(attributes.v_num_heads != 0 ? attributes.v_num_heads : keys) {
    if (keys < 1 || queries < 1 || queries % keys != 0)
      Fail("q_num_heads ", queries, " must be a positive multiple of kv_num_heads ", keys);
    if (attributes.v_num_heads != 0 && (states < 1 || states % keys != 0 || queries != keys))
      Fail("v_num_heads ", states, " must be a multiple of kv_num_heads ", keys,
           ", which must equal q_num_heads ", queries);
    const auto width_of = [&](size_t input, int64_t heads) {
      const TensorView& view = inputs[input];
      if (view.rank != 3 || (IsKnown(view.dims[2]) && (view.dims[2] == 0 || view.dims[2] % heads != 0)))
        Fail(inputs.NameOf(input), " must be [batch, length, ", heads, " heads * width], but has shape ",
             DimsText(view.shape()));
      return IsKnown(view.dims[2]) ? view.dims[2] / heads : kUnknown;
    };
    key_width = width_of(LinearAttentionOp::kQuery, queries);
    value_width = width_of(LinearAttentionOp::kValue, states);
  }

  static int64_t JoinedWidth(int64_t heads, int64_t width) {
    return CountOf(FixedShape().Append(heads).Append(width).view());
  }
  int64_t outputs() const { return std::max(queries, states); }

  int64_t queries;
  int64_t keys;
  int64_t states;
  int64_t key_width;
  int64_t value_width;
};

/// A gate is [batch, length, one of two widths], and is given only if the rule reads it.
void CheckGate(const Inputs& inputs, size_t gate, bool is_read, int64_t width, int64_t other_width) {
  if (inputs.Has(gate) != is_read)
    Fail("this update_rule ", is_read ? "needs " : "takes no ", inputs.NameOf(gate));
  if (!is_read) return;
  const TensorView& view = inputs[gate];
  const bool has_other = view.rank == 3 && MayEqual(view.dims[2], other_width);
  ExpectShape(inputs, gate, "batch, length, heads",
              {inputs[0].dims[0], inputs[0].dims[1], has_other ? other_width : width});
}

/// The operands in float32. A strip of a head's columns stays in the cache while all the tokens pass.
class LinearRecurrence {
 public:
  using Op = LinearAttentionOp;

  LinearRecurrence(const Context& context, const LinearHeads& heads, float scale, const Inputs& inputs)
      : context_(context),
        heads_(heads),
        scale_(scale != 0 ? scale : 1 / std::sqrt(static_cast<float>(heads.key_width))),
        inputs_(inputs),
        kernel_(microkernels::LinearAttentionFor(context.instruction_set())),
        query_(Stage(Op::kQuery)),
        key_(Stage(Op::kKey)),
        value_(Stage(Op::kValue)),
        decay_(Stage(Op::kDecay)),
        beta_(Stage(Op::kBeta)) {}

  int64_t strips() const { return DivideUp(heads_.value_width, kernel_.strip_columns); }

  /// `head` is an index into [batch * heads]. `states` has no type if it is not wanted.
  void RunStrip(int64_t head, int64_t strip, const TensorView& output, const TensorView& present,
                const TensorView& states) const {
    const int64_t rows = heads_.key_width;
    const int64_t stride = kernel_.strip_columns;
    const int64_t left = strip * stride;
    const int64_t columns = std::min(stride, heads_.value_width - left);
    const int64_t readers = heads_.outputs() / heads_.states;
    const int64_t own = head % heads_.states;
    const int64_t key_head = own / (heads_.states / heads_.keys);
    const int64_t length = inputs_[Op::kQuery].dims[1];
    const auto memory = context_.Scratch<float>((rows + 1 + readers) * stride + rows);
    float* const state = memory.data();
    float* const value = state + rows * stride;
    float* const results = value + stride;
    float* const decay = results + readers * stride;
    std::fill(state, results, 0.0F);
    const auto save = [&](const TensorView& target, int64_t matrix) {
      const routines::RunConverter convert(kFloat32, target.element_type, context_.instruction_set());
      for (int64_t row = 0; row < rows; ++row)
        convert(state, row * stride, target.data, (matrix * rows + row) * heads_.value_width + left, columns);
    };
    if (const TensorView& past = inputs_[Op::kPastState]; inputs_.Has(Op::kPastState)) {
      const routines::RunConverter convert(past.element_type, kFloat32, context_.instruction_set());
      for (int64_t row = 0; row < rows; ++row)
        convert(past.data, (head * rows + row) * heads_.value_width + left, state, row * stride, columns);
    }
    const routines::RunConverter store(kFloat32, output.element_type, context_.instruction_set());
    for (int64_t step = 0, token = head / heads_.states * length; step < length; ++step, ++token) {
      if (step % 256 == 255) context_.CheckStop();
      std::copy_n(Of(value_, Op::kValue, token) + own * heads_.value_width + left, columns, value);
      kernel_.step({.state = state,
                    .rows = rows,
                    .key = Of(key_, Op::kKey, token) + key_head * rows,
                    .decay = inputs_.Has(Op::kDecay) ? Decay(token, own, decay) : nullptr,
                    .value = value,
                    .beta = inputs_.Has(Op::kBeta)
                                ? Of(beta_, Op::kBeta, token) + own % inputs_[Op::kBeta].dims[2]
                                : nullptr,
                    .queries = Of(query_, Op::kQuery, token) + key_head * readers * rows,
                    .query_count = readers,
                    .outputs = results});
      for (int64_t at = 0; at < readers * stride; ++at) results[at] *= scale_;
      for (int64_t reader = 0; reader < readers; ++reader)
        store(results, reader * stride, output.data,
              token * output.dims[2] + (own * readers + reader) * heads_.value_width + left, columns);
      if (states.element_type != kUndefinedType) save(states, token * heads_.states + own);
    }
    save(present, head);
  }

 private:
  routines::Staged Stage(size_t input) const {
    return {inputs_[input], context_.instruction_set(),
            inputs_.Has(input) ? context_.TeamFor(inputs_[input]) : Team()};
  }

  const float* Of(const routines::Staged& staged, size_t input, int64_t token) const {
    return reinterpret_cast<const float*>(staged.data()) + token * inputs_[input].dims[2];
  }

  const float* Decay(int64_t token, int64_t head, float* factors) const {
    const float* logarithms = Of(decay_, Op::kDecay, token);
    const int64_t rows = heads_.key_width;
    if (inputs_[Op::kDecay].dims[2] == heads_.states) {
      std::fill_n(factors, rows, std::exp(logarithms[head]));
    } else {
      std::copy_n(logarithms + head * rows, rows, factors);
      microkernels::ExponentialsFor<float>(context_.instruction_set()).exponentiate(factors, rows);
    }
    return factors;
  }

  const Context& context_;
  LinearHeads heads_;
  float scale_;
  const Inputs& inputs_;
  const microkernels::LinearAttentionMicrokernel& kernel_;
  routines::Staged query_;
  routines::Staged key_;
  routines::Staged value_;
  routines::Staged decay_;
  routines::Staged beta_;
};

}  // namespace

void LinearAttentionOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  using enum Attributes::UpdateRule;
  const LinearHeads heads(attributes, inputs);
  const int64_t batch = inputs[kQuery].dims[0];
  const int64_t length = inputs[kQuery].dims[1];
  ExpectShape(inputs, kKey, "batch, length, heads * width",
              {batch, length, LinearHeads::JoinedWidth(heads.keys, heads.key_width)});
  ExpectShape(inputs, kValue, "batch, length, heads * width", {batch, length, kUnknown});
  ExpectShape(inputs, kPastState, "batch, heads, key width, value width",
              {batch, heads.states, heads.key_width, heads.value_width});
  const auto rule = attributes.update_rule;
  CheckGate(inputs, kDecay, rule == kGated || rule == kGatedDelta, heads.states,
            LinearHeads::JoinedWidth(heads.states, heads.key_width));
  CheckGate(inputs, kBeta, rule == kDelta || rule == kGatedDelta, heads.states, 1);
  const int32_t state_type = inputs[inputs.Has(kPastState) ? kPastState : kQuery].element_type;
  const int64_t output[] = {batch, length, LinearHeads::JoinedWidth(heads.outputs(), heads.value_width)};
  const int64_t present[] = {batch, heads.states, heads.key_width, heads.value_width};
  const int64_t states[] = {batch, length, heads.states, heads.key_width, heads.value_width};
  outputs.Set(kOutput, inputs[kQuery].element_type, output);
  outputs.Set(kPresentState, state_type, present);
  outputs.Set(kStates, state_type, states);
}

void LinearAttentionOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                            Outputs& outputs) {
  const LinearHeads heads(attributes, inputs);
  const TensorView output = outputs.Make(kOutput);
  const TensorView present = outputs.Make(kPresentState);
  const TensorView states = outputs.Wants(kStates) ? outputs.Make(kStates) : TensorView{};
  if (present.size() == 0) return;
  const LinearRecurrence recurrence(context, heads, attributes.scale, inputs);
  const int64_t strips = recurrence.strips();
  const Team team = context.TeamFor(present.size() + output.size() * (1 + heads.key_width / 8), kFloat32);
  team.ForRanges(present.dims[0] * heads.states * strips, [&](int64_t begin, int64_t end) {
    context.CheckStop();
    for (int64_t unit = begin; unit < end; ++unit)
      recurrence.RunStrip(unit / strips, unit % strips, output, present, states);
  });
}

}  // namespace opweave::ops
