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

void InferReduction(const Inputs& inputs, const AttributeValue* attributes, OutputFacts& outputs) {
  const bool keeps_axes = attributes[0].integer != 0;
  const bool no_axes_means_none = attributes[1].integer != 0;
  const TensorView& data = inputs[0];
  if (!inputs.CanRead(1))
    return outputs.SetRank(0, data.element_type, keeps_axes ? int64_t{data.rank} : kUnknown);
  const IntegerList listed(inputs, 1);
  const uint64_t axes = listed.size() > 0 || no_axes_means_none ? AxisSet(listed, data.rank) : ~uint64_t{0};
  FixedShape shape;
  for (size_t axis = 0; axis < data.rank; ++axis) {
    if (!Contains(axes, axis) || keeps_axes) shape.Append(Contains(axes, axis) ? 1 : data.dims[axis]);
  }
  outputs.Set(0, data.element_type, shape.view());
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
