#include "opweave/ops/attention/microsoft_rotary_embedding.h"

#include "opweave/ops/common/rotary_tables.h"
#include "opweave/ops/common/shapes.h"
#include "opweave/routines/attention/problem.h"

namespace opweave::ops {

void MicrosoftRotaryEmbeddingOp::Infer(const Attributes& attributes, const Inputs& inputs,
                                       OutputFacts& outputs) {
  RequireSetting("is_packed_batching", attributes.is_packed_batching, 0);
  RequireSetting("scale", attributes.scale, 1);
  RotaryTables::Check(inputs, kCosCache, kUnknown);
  outputs.Set(kOutput, inputs[kInput].element_type, inputs[kInput].shape());
}

void MicrosoftRotaryEmbeddingOp::Run(const Context& context, const Attributes& attributes,
                                     const Inputs& inputs, Outputs& outputs) {
  const TensorView& x = inputs[kInput];
  const TensorView& ids = inputs[kPositionIds];
  const int64_t columns = inputs[kCosCache].dims[1];
  const int64_t heads = attributes.num_heads != 0 || x.rank != 3 || columns == 0 ? attributes.num_heads
                                                                                 : x.dims[2] / (2 * columns);
  const Window from = routines::AsHeads(x, "input", heads, "num_heads");
  const Dims shape = from.shape();
  const int64_t rotated = attributes.rotary_embedding_dim != 0 ? attributes.rotary_embedding_dim : shape[3];
  if (rotated < 0 || rotated > shape[3] || rotated % 2 != 0 || rotated / 2 > columns)
    Fail("cannot rotate ", rotated, " elements of a head of size ", shape[3], " with cos_cache ",
         ShapeText(inputs[kCosCache].shape()));
  // A single id is the position of the first token.
  const bool is_offset = ids.rank < 2 && ids.size() == 1;
  if (!is_offset) ExpectShape(inputs, kPositionIds, "batch, length", {shape[0], shape[2]});
  const RotaryTables tables(context, inputs, kCosCache, rotated / 2, attributes.interleaved);
  for (const int64_t position : std::span(ids.as<int64_t>(), ids.size()))
    tables.Require(position, is_offset ? shape[2] : 1);
  const Window to = routines::AsHeads(outputs.Make(kOutput), "output", heads, "num_heads");
  for (int64_t entry = 0; entry < shape[0] && x.size() > 0; ++entry) {
    tables.Rotate(Window(from).Select(0, entry), Window(to).Select(0, entry), [&](int64_t token) {
      return is_offset ? *ids.as<int64_t>() + token : ids.as<int64_t>()[entry * shape[2] + token];
    });
  }
}

}  // namespace opweave::ops
