#pragma once

#include "opweave/onnx/model.h"

namespace opweave::runtime {

/// Replaces each call of one of the model's functions by its body, unless there is a kernel of that name.
/// Throws if the result would pass the limits on nesting or on inlined nodes.
void InlineFunctions(Model& model, const Limits& limits);

}  // namespace opweave::runtime
