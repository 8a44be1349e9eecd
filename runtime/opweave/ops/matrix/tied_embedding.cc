#include "opweave/ops/matrix/tied_embedding.h"

#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/indices.h"
#include "opweave/ops/common/products.h"
#include "opweave/routines/gemm_driver.h"
#include "opweave/routines/prepacked_weights.h"

namespace opweave::ops {

struct TiedEmbeddingOp::State {
  Tensor packed;
};

void TiedEmbeddingOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const Dims weights = inputs[kWeights].shape();
  if (weights.size() != 2) Fail("weights must be a matrix, but have shape ", DimsText(weights));
  if (inputs.Has(kX) == inputs.Has(kIndices)) Fail("needs either x or indices");
  FixedShape shape;
  if (inputs.Has(kIndices)) {
    shape.Append(inputs[kIndices].shape()).Append(weights[0]);
  } else {
    const Dims x = inputs[kX].shape();
    if (x.empty() || !MayEqual(x.last(1), weights.first(1)))
      Fail("cannot multiply x ", DimsText(x), " by weights ", DimsText(weights));
    shape.Append(x.first(x.size() - 1)).Append(weights[1]);
  }
  outputs.Set(kY, inputs[kWeights].element_type, shape.view());
}

std::shared_ptr<const TiedEmbeddingOp::State> TiedEmbeddingOp::Prepare(InstructionSet instruction_set,
                                                                       const Attributes& /*attributes*/,
                                                                       const Inputs& constants) {
  return PrepareProduct<State>(instruction_set, constants, kWeights);
}

void TiedEmbeddingOp::Run(const Context& context, const State* state, const Attributes& /*attributes*/,
                          const Inputs& inputs, Outputs& outputs) {
  const TensorView& weights = inputs[kWeights];
  const TensorView y = outputs.Make(kY);
  if (inputs.Has(kX)) {
    return routines::RunGemm(context, routines::MatrixProduct(inputs[kX], weights, y),
                             state != nullptr ? &state->packed : nullptr);
  }
  const int64_t features = weights.dims[0];
  const auto width = static_cast<int64_t>(ElementSize(y.element_type));
  context.TeamFor(y).ForRanges(inputs[kIndices].size(), [&](int64_t begin, int64_t end) {
    for (int64_t at = begin; at < end; ++at) {
      const int64_t position = PositionAt(inputs[kIndices], at, 1, weights.dims[1]);
      if (features == 0) continue;
      const Window column = state != nullptr ? routines::PrepackedColumn(state->packed, features, position)
                                             : Window(weights).Select(1, position);
      CopyAxis axes[] = {{features, column.stride(0) * width, width}};
      StridedCopy(column.view().bytes(), y.bytes() + at * features * width, width, axes);
    }
  });
}

}  // namespace opweave::ops
