#include "opweave/ops/copy/transpose.h"

#include "opweave/routines/transposition.h"

namespace opweave::ops {
namespace {

std::span<const size_t> ReadOrder(const Inputs& inputs, size_t* order) {
  const Dims dims = inputs[TransposeOp::kData].shape();
  const size_t rank = dims.size();
  const bool is_listed = inputs.Has(TransposeOp::kPerm);
  const IntegerList listed(inputs, TransposeOp::kPerm);
  if (is_listed && listed.size() != rank)
    Fail("perm lists ", listed.size(), " axes, but the data has shape ", DimsText(dims));
  DistinctAxisSet(listed, rank);
  for (size_t axis = 0; axis < rank; ++axis)
    order[axis] = is_listed ? NormalAxis(listed[axis], rank) : rank - 1 - axis;
  return {order, rank};
}

}  // namespace

void TransposeOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& data = inputs[kData];
  if (!inputs.CanRead(kPerm)) return outputs.SetRank(kTransposed, data.element_type, data.rank);
  size_t order[kMaxRank];
  FixedShape shape;
  for (const size_t axis : ReadOrder(inputs, order)) shape.Append(data.dims[axis]);
  outputs.Set(kTransposed, data.element_type, shape.view());
}

void TransposeOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                      Outputs& outputs) {
  size_t order[kMaxRank];
  const Window permuted = Window(inputs[kData]).Permute(ReadOrder(inputs, order));
  if (outputs.TryShareWindow(kTransposed, kData, permuted)) return;
  const TensorView target = outputs.Make(kTransposed);
  routines::CopyTransposing(permuted.view(), target, context.instruction_set(), context.TeamFor(target));
}

}  // namespace opweave::ops
