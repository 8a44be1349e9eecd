// The calls of FlexAttention, whose overloads do not follow from its attributes.
#pragma once

#include <functional>
#include <limits>
#include <string>

#include "opweave/base/modifier.h"
#include "opweave/dispatch/operator_kernel.h"

namespace opweave::kernel {

struct AttentionOptions {
  float scale = std::numeric_limits<float>::quiet_NaN();  ///< NaN stands for 1 / sqrt(head_size).
  int32_t softmax_precision = runtime::kUndefinedType;
  /// Such as a runtime::FormulaModifier, which runs tile by tile.
  const runtime::Modifier* score_mod = nullptr;
  const runtime::Modifier* prob_mod = nullptr;
};

/// A callback gets the whole [batch, heads, queries, keys] tensor, in the type of Q, and must keep its type
/// and shape. It therefore takes the plain path. An empty one changes nothing.
class AttentionCalls : public OperatorKernel {
 public:
  using ScoreModFn = std::function<void(Tensor&)>;
  using ProbModFn = std::function<void(Tensor&)>;

  OPWEAVE_RETURNS_RESULT Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v) const;
  OPWEAVE_RETURNS_RESULT Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v,
                                           float scale) const;
  OPWEAVE_RETURNS_RESULT Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale,
                                           const ProbModFn& prob_mod) const;
  OPWEAVE_RETURNS_RESULT Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale,
                                           const ScoreModFn& score_mod, const ProbModFn& prob_mod) const;
  OPWEAVE_RETURNS_RESULT Tensor operator()(const Tensor& q, const Tensor& k, const Tensor& v,
                                           const AttentionOptions& options) const;

  void operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale, Tensor& output) const;
  void operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale, const ProbModFn& prob_mod,
                  Tensor& output) const;
  void operator()(const Tensor& q, const Tensor& k, const Tensor& v, float scale, const ScoreModFn& score_mod,
                  const ProbModFn& prob_mod, Tensor& output) const;
  void operator()(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionOptions& options,
                  Tensor& output) const;

  /// The path that this thread's last call took, and why.
  static const std::string& LastPath() { return runtime::LastAttentionPath(); }

 protected:
  using OperatorKernel::OperatorKernel;
};

}  // namespace opweave::kernel
