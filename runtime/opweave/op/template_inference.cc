#include "opweave/op/template_inference.h"

#include "opweave/op/arguments.h"
#include "opweave/op/movement.h"
#include "opweave/op/outputs.h"

namespace opweave::ops {
namespace {

void InferNormalization(const Inputs& inputs, const AttributeValue* attributes, size_t statistics,
                        OutputFacts& outputs) {
  const Dims shape = inputs[0].shape();
  const auto stash_type = static_cast<int32_t>(attributes[1].integer);
  FixedShape per_row;
  per_row.Append(shape.first(NormalAxis(attributes[0].integer, shape.size())));
  outputs.SetRowAxes(shape.size() - per_row.rank);
  while (per_row.rank < shape.size()) per_row.Append(1);
  outputs.Set(0, inputs[1].element_type, shape);
  for (size_t output = 1; output <= statistics; ++output)
    outputs.Set(output, stash_type != kUndefinedType ? stash_type : kFloat32, per_row.view());
}

}  // namespace

void InferSameShape(const Inputs& inputs, const AttributeValue* /*attributes*/, OutputFacts& outputs) {
  outputs.Set(0, inputs[0].element_type, inputs[0].shape());
}

void InferSameShapeInFloat32(const Inputs& inputs, const AttributeValue* /*attributes*/,
                             OutputFacts& outputs) {
  outputs.Set(0, kFloat32, inputs[0].shape());
}

void InferLayerNormalization(const Inputs& inputs, const AttributeValue* attributes, OutputFacts& outputs) {
  InferNormalization(inputs, attributes, 2, outputs);
}

void InferRmsNormalization(const Inputs& inputs, const AttributeValue* attributes, OutputFacts& outputs) {
  InferNormalization(inputs, attributes, 1, outputs);
}

void InferSwapHalves(const Inputs& inputs, const AttributeValue* /*attributes*/, OutputFacts& outputs) {
  InferSwappedHalves(inputs, outputs);
}

void InferScatterIntoZeros(const Inputs& inputs, const AttributeValue* /*attributes*/, OutputFacts& outputs) {
  InferScatteredZeros(inputs, outputs);
}

void InferTransposeCast(const Inputs& inputs, const AttributeValue* /*attributes*/, OutputFacts& outputs) {
  InferTransposedMatrix(inputs, kUndefinedType, outputs);
}

void InferFillTriangles(const Inputs& inputs, const AttributeValue* /*attributes*/, OutputFacts& outputs) {
  InferTriangles(inputs, outputs);
}

TensorView MakeInferredOutput(RoutineCall& call, int32_t element_type) {
  OutputFacts::Entry entry;
  OutputFacts facts({&entry, 1}, 1);
  call.row().routine->infer(call, call.attributes(), facts);
  return call.Output(0, element_type, entry.shape.view());
}

}  // namespace opweave::ops
