#include "opweave/ops/indexing/scatter.h"

#include "opweave/ops/indexing/scatter_elements.h"

namespace opweave::ops {
namespace {

ScatterElementsOp::Attributes AsScatterElements(const ScatterOp::Attributes& attributes) {
  return {.axis = attributes.axis, .reduction = ScatterElementsOp::Attributes::Reduction::kNone};
}

}  // namespace

void ScatterOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  ScatterElementsOp::Infer(AsScatterElements(attributes), inputs, outputs);
}

void ScatterOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                    Outputs& outputs) {
  ScatterElementsOp::Run(context, AsScatterElements(attributes), inputs, outputs);
}

}  // namespace opweave::ops
