// What com.microsoft's Attention and MultiHeadAttention share.
#pragma once

#include "opweave/op/contract.h"
#include "opweave/routines/attention/driver.h"

namespace opweave::ops {

/// The constructor checks the inputs `padding` and `bias` against scores of [batch, heads, queries, keys].
class PaddedAttention {
 public:
  /// The padding is [batch] with the number of keys in each sequence, [2 * batch] with their ends and then
  /// their starts, or has 0 for each hidden key in [batch, keys] or [batch, queries, keys]. `filter` is added
  /// to the hidden scores.
  PaddedAttention(const Context& context, const Inputs& inputs, size_t padding, size_t bias,
                  const std::array<int64_t, 4>& scores, float filter);

  /// `past` of the keys come before the queries. A scale of 0 stands for 1 / sqrt(head size).
  void Run(const Window& q, const Window& k, const Window& v, const Window& y, float scale, bool is_causal,
           int64_t past) const;

 private:
  const Context& context_;
  std::array<int64_t, 4> scores_;
  Tensor added_;
  TensorView values_;
};

}  // namespace opweave::ops
