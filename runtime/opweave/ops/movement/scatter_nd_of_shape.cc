#include "opweave/ops/movement/scatter_nd_of_shape.h"

#include "opweave/routines/movement.h"

namespace opweave::ops {

void ScatterNdOfShapeOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  InferScatteredZeros(inputs, outputs);
}

void ScatterNdOfShapeOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                             Outputs& outputs) {
  routines::ScatterIntoZeros(context, ScatterOptions::From(attributes), inputs[kIndices], inputs[kUpdates],
                             outputs.Make(kY));
}

}  // namespace opweave::ops
