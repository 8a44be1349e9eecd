// The templates through which a user's spec runs the drivers of the fused operators that move data.
#pragma once

#include "opweave/op/template_inference.h"
#include "opweave/routines/movement.h"

namespace opweave::simd {

template <class Attributes, class In, class Out>
void ScatterIntoZeros(runtime::RoutineCall& call) {
  routines::ScatterIntoZeros(ops::Context(call),
                             ops::ScatterOptions::From(Attributes::From(call.attributes())), call.input(1),
                             call.input(2), ops::MakeInferredOutput(call, runtime::kElementTypeOf<Out>));
}

template <class Attributes, class In, class Out>
void TransposeCast(runtime::RoutineCall& call) {
  static_assert(runtime::kIsHalf<In> || runtime::kIsHalf<Out>, "one side must be a 16-bit float");
  routines::TransposeCast(ops::Context(call), call.input(0),
                          ops::MakeInferredOutput(call, runtime::kElementTypeOf<Out>));
}

template <class Attributes, class In, class Out>
void FillTriangles(runtime::RoutineCall& call) {
  routines::FillTriangles(ops::Context(call), call.input(1),
                          ops::MakeInferredOutput(call, runtime::kElementTypeOf<Out>));
}

}  // namespace opweave::simd
