#include "opweave/ops/attention/rotary_embedding.h"

#include <cstring>

#include "opweave/microkernels/rotation.h"
#include "opweave/routines/attention/problem.h"

namespace opweave::ops {
namespace {

/// Which row of the caches has the angles of each position.
class AngleRows {
 public:
  /// `heads` is [batch, heads, length, size].
  AngleRows(const Inputs& inputs, Dims heads, int64_t pairs)
      : positions_(inputs[RotaryEmbeddingOp::kPositionIds].as<int64_t>()) {
    const bool has_ids = inputs.Has(RotaryEmbeddingOp::kPositionIds);
    const TensorView& ids = inputs[RotaryEmbeddingOp::kPositionIds];
    const Dims cache = inputs[RotaryEmbeddingOp::kCosCache].shape();
    const Dims sines = inputs[RotaryEmbeddingOp::kSinCache].shape();
    if (!SameShape(cache, sines) || cache.size() != (has_ids ? 2 : 3) || cache.back() != pairs) {
      Fail("cos_cache ", ShapeText(cache), " and sin_cache ", ShapeText(sines), " must both be [",
           has_ids ? "positions," : "batch,length,", pairs, "]");
    }
    const Dims rows = has_ids ? ids.shape() : cache.first(2);
    if (rows.size() != 2 || (rows[0] != 1 && rows[0] != heads[0]) || rows[1] != heads[2]) {
      Fail(has_ids ? "position_ids " : "cos_cache ", ShapeText(has_ids ? rows : cache),
           " must start with the batch size, ", heads[0], ", and the length, ", heads[2]);
    }
    batch_stride_ = rows[0] == 1 ? 0 : rows[1];
    cache_rows_ = cache[0];
    for (const int64_t position : std::span(positions_, has_ids ? ids.size() : 0)) {
      if (position < -cache_rows_ || position >= cache_rows_)
        Fail("position ", position, " is out of range for caches of ", cache_rows_, " positions");
    }
  }

  int64_t Of(int64_t batch, int64_t position) const {
    const int64_t at = batch * batch_stride_ + position;
    if (positions_ == nullptr) return at;
    return positions_[at] < 0 ? positions_[at] + cache_rows_ : positions_[at];
  }

 private:
  const int64_t* positions_;  ///< Null if the caches have a row for each position themselves.
  int64_t batch_stride_ = 0;  ///< 0 if the whole batch shares its rows.
  int64_t cache_rows_ = 0;
};

}  // namespace

void RotaryEmbeddingOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, inputs[kX].element_type, inputs[kX].shape());
}

void RotaryEmbeddingOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                            Outputs& outputs) {
  const TensorView& x = inputs[kX];
  const Window heads = routines::AsHeads(x, "x", attributes.num_heads, "num_heads");
  const Dims shape = heads.shape();
  const int64_t rotated = attributes.rotary_embedding_dim != 0 ? attributes.rotary_embedding_dim : shape[3];
  if (rotated < 0 || rotated > shape[3] || rotated % 2 != 0)
    Fail("cannot rotate ", rotated, " elements of a head of size ", shape[3],
         "; it must be an even number within it");
  const AngleRows angles(inputs, shape, rotated / 2);
  const TensorView y = outputs.Make(kY);
  if (y.size() == 0) return;

  const auto& kernels = microkernels::RotationFor(x.element_type, context.instruction_set());
  const auto rotate = attributes.interleaved ? kernels.neighbours : kernels.halves;
  const auto width = static_cast<int64_t>(ElementSize(x.element_type));
  const int64_t head_bytes = shape[3] * width;
  const int64_t rotated_bytes = rotated * width;
  // Rows are walked in the order of memory, whichever of the heads and the positions come first.
  const bool heads_first = x.rank == 4;
  const int64_t inner_length = shape[heads_first ? 2 : 1];
  const int64_t outer_length = shape[heads_first ? 1 : 2];
  context.TeamFor(x).ForRanges(shape[0] * shape[1] * shape[2], [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end;) {
      const int64_t outer = row / inner_length;
      const int64_t batch = outer / outer_length;
      for (int64_t inner = row % inner_length; inner < inner_length && row < end; ++inner, ++row) {
        const int64_t at =
            angles.Of(batch, heads_first ? inner : outer - batch * outer_length) * rotated_bytes / 2;
        const std::byte* from = x.bytes() + row * head_bytes;
        std::byte* to = y.bytes() + row * head_bytes;
        rotate(from, inputs[kCosCache].bytes() + at, inputs[kSinCache].bytes() + at, rotated / 2, to);
        if (rotated_bytes < head_bytes)
          std::memcpy(to + rotated_bytes, from + rotated_bytes, head_bytes - rotated_bytes);
      }
    }
  });
}

}  // namespace opweave::ops
