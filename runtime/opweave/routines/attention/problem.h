// The operands and sizes of an attention, in the one form that all its operators share.
#pragma once

#include <array>
#include <optional>

#include "opweave/base/modifier.h"
#include "opweave/base/window.h"

namespace opweave::routines {

/// y = prob_mod(softmax(score_mod(scale q k^T))) v, over windows of shape [batch, heads, length, size].
struct AttentionProblem {
  /// For shapes that InferAttention accepts. A `given_scale` of NaN stands for 1 / sqrt(head_size).
  AttentionProblem(const runtime::Window& query, const runtime::Window& key, const runtime::Window& value,
                   const runtime::Window& result, float given_scale, int32_t softmax_precision);

  std::array<int64_t, 4> score_shape() const { return {batch, heads, queries, keys}; }
  /// How many query heads share each K and V head.
  int64_t group() const { return heads / kv_heads; }

  /// Estimated cost in elements, compared with the parallel threshold.
  int64_t Work() const;

  runtime::Window q;
  runtime::Window k;
  runtime::Window v;
  runtime::Window y;  ///< Its rows are dense.
  int64_t batch;
  int64_t heads;
  int64_t kv_heads;
  int64_t queries;
  int64_t keys;
  int64_t head_size;
  int64_t value_size;
  double scale;
  int32_t softmax_type;  ///< What the modifiers see.
  bool in_float64;       ///< Otherwise it is computed in float32.
  const runtime::Modifier* score_mod = nullptr;
  const runtime::Modifier* prob_mod = nullptr;
};

/// What ONNX's Attention does to its scores.
struct StandardMask {
  /// Query i may see the keys from i + offset - left to i + offset + right, below `limit`.
  struct Band {
    int64_t offset;
    int64_t limit;
  };

  Band BandOf(int64_t batch) const;
  bool is_empty() const {
    return softcap == 0 && !values && left == kUnbounded && right == kUnbounded && lengths == nullptr;
  }

  static constexpr int64_t kUnbounded = int64_t{1} << 56;

  float softcap = 0;
  std::optional<runtime::Window> values;  ///< Bools or floats, of shape [batch, heads, queries, limit].
  int64_t left = kUnbounded;
  int64_t right = kUnbounded;
  int64_t past = 0;  ///< The cached keys that come before the first query.
  int64_t queries = 0;
  int64_t limit = 0;
  const int64_t* lengths = nullptr;  ///< The keys that are not padding, for each of the batch.
};

/// [batch, length, heads * size] as [batch, heads, length, size]. A tensor of rank 4 is that already.
runtime::Window AsHeads(const runtime::TensorView& tensor, const char* name, int64_t heads,
                        const char* heads_name);

}  // namespace opweave::routines
