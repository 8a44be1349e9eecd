#include "opweave/ops/common/padded_attention.h"

#include <cmath>

#include "opweave/routines/floats.h"

namespace opweave::ops {

PaddedAttention::PaddedAttention(const Context& context, const Inputs& inputs, size_t padding, size_t bias,
                                 const std::array<int64_t, 4>& scores, float filter)
    : context_(context), scores_(scores), values_(inputs[bias]) {
  const int64_t batch = scores[0];
  const int64_t keys = scores[3];
  if (inputs.Has(bias) && !BroadcastsTo(values_.shape(), scores))
    Fail("cannot broadcast attention_bias ", ShapeText(values_.shape()), " to ", ShapeText(scores));
  if (!inputs.Has(padding)) return;
  const TensorView& given = inputs[padding];
  const Dims shape = given.shape();
  const bool has_lengths = shape.size() == 1 && (shape[0] == batch || shape[0] == 2 * batch);
  const bool is_by_query = SameShape(shape, std::array{batch, scores[2], keys});
  if (!has_lengths && !is_by_query && !SameShape(shape, std::array{batch, keys}))
    Fail(inputs.NameOf(padding), " has shape ", ShapeText(shape), ", which is not supported for scores of ",
         ShapeText(scores));
  const int32_t* numbers = given.as<int32_t>();
  const auto hides_none = [&](int32_t number) { return has_lengths ? number >= keys : number > 0; };
  if (std::all_of(numbers, numbers + given.size(), hides_none) && !(has_lengths && shape[0] > batch)) return;

  const std::array dims = {batch, inputs.Has(bias) ? scores[1] : 1,
                           is_by_query || inputs.Has(bias) ? scores[2] : 1, keys};
  added_ = context.NewTensor(kFloat32, dims);
  inputs.Has(bias) ? routines::CopyFloats(context, Window(values_).BroadcastTo(dims).view(), added_.view())
                   : Clear(added_.view());
  values_ = added_.view();
  for (int64_t row = 0; row * keys < added_.size(); ++row) {
    const int64_t entry = row / dims[2] / dims[1];
    const int64_t start = has_lengths && shape[0] > batch ? numbers[batch + entry] : 0;
    const int64_t line = is_by_query ? entry * dims[2] + row % dims[2] : entry;
    for (int64_t key = 0; key < keys; ++key) {
      if (has_lengths ? key < start || key >= numbers[entry] : numbers[line * keys + key] <= 0)
        values_.as<float>()[row * keys + key] += filter;
    }
  }
}

void PaddedAttention::Run(const Window& q, const Window& k, const Window& v, const Window& y, float scale,
                          bool is_causal, int64_t past) const {
  routines::StandardMask mask{.values = {}, .past = past, .queries = scores_[2], .limit = scores_[3]};
  if (is_causal && scores_[2] > 1) mask.right = 0;
  if (values_.element_type != kUndefinedType) mask.values.emplace(values_).BroadcastTo(scores_);
  routines::AttentionProblem problem(q, k, v, y, scale != 0 ? scale : NAN, kFloat32);
  routines::RunMaskedAttention(context_, problem, mask, std::nullopt);
}

}  // namespace opweave::ops
