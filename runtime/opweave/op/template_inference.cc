#include "opweave/op/template_inference.h"

#include "opweave/op/movement.h"
#include "opweave/op/outputs.h"

namespace opweave::ops {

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
