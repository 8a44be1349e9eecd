#include "opweave/dispatch/attention_calls.h"

namespace opweave::kernel {
namespace {

using Callback = std::function<void(Tensor&)>;

/// Calls use(options) while the options' modifiers live.
template <class Use>
auto WithCallbacks(float scale, const Callback& score_mod, const Callback& prob_mod, const Use& use) {
  const runtime::WholeModifier on_scores(score_mod, "it is a callback", true);
  const runtime::WholeModifier on_probabilities(prob_mod, "it is a callback", true);
  return use(AttentionOptions{.scale = scale,
                              .score_mod = score_mod ? &on_scores : nullptr,
                              .prob_mod = prob_mod ? &on_probabilities : nullptr});
}

}  // namespace

Tensor AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v,
                                  const AttentionOptions& options) const {
  return Compute<1>({q.view(), k.view(), v.view()}, {{.real = options.scale},
                                                     {.integer = options.softmax_precision},
                                                     {.modifier = options.score_mod},
                                                     {.modifier = options.prob_mod}})[0];
}

void AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v,
                                const AttentionOptions& options, Tensor& output) const {
  Fill({q.view(), k.view(), v.view()},
       {{.real = options.scale},
        {.integer = options.softmax_precision},
        {.modifier = options.score_mod},
        {.modifier = options.prob_mod}},
       {&output});
}

Tensor AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v) const {
  return (*this)(q, k, v, AttentionOptions());
}

Tensor AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale) const {
  return (*this)(q, k, v, AttentionOptions{.scale = scale});
}

Tensor AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale,
                                  const ProbModFn& prob_mod) const {
  return (*this)(q, k, v, scale, ScoreModFn(), prob_mod);
}

Tensor AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale,
                                  const ScoreModFn& score_mod, const ProbModFn& prob_mod) const {
  return WithCallbacks(scale, score_mod, prob_mod,
                       [&](const AttentionOptions& options) { return (*this)(q, k, v, options); });
}

void AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale,
                                Tensor& output) const {
  (*this)(q, k, v, AttentionOptions{.scale = scale}, output);
}

void AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale,
                                const ProbModFn& prob_mod, Tensor& output) const {
  (*this)(q, k, v, scale, ScoreModFn(), prob_mod, output);
}

void AttentionCalls::operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale,
                                const ScoreModFn& score_mod, const ProbModFn& prob_mod,
                                Tensor& output) const {
  WithCallbacks(scale, score_mod, prob_mod,
                [&](const AttentionOptions& options) { (*this)(q, k, v, options, output); });
}

}  // namespace opweave::kernel
