// Shape inference for the templates of simd/templates/movement-inl.h.
#pragma once

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor_view.h"

namespace opweave::ops {

void InferScatterIntoZeros(const Inputs& inputs, const runtime::AttributeValue* attributes,
                           OutputFacts& outputs);
void InferTransposeCast(const Inputs& inputs, const runtime::AttributeValue* attributes,
                        OutputFacts& outputs);
void InferFillTriangles(const Inputs& inputs, const runtime::AttributeValue* attributes,
                        OutputFacts& outputs);

/// Checks a call with its row's shape inference, and makes its only output, which the row must describe
/// fully.
runtime::TensorView MakeInferredOutput(runtime::RoutineCall& call, int32_t element_type);

}  // namespace opweave::ops
