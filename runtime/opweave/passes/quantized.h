// What the rules for quantised models share.
#pragma once

#include "opweave/passes/convolutions.h"

namespace opweave::passes {

/// The float32 elements of a constant; empty for any other value.
inline std::span<const float> ConstantFloats(const Value* value) {
  const Tensor* tensor = value != nullptr ? value->facts.constant() : nullptr;
  return tensor != nullptr && tensor->element_type() == runtime::kFloat32 ? tensor->values<float>()
                                                                          : std::span<const float>();
}

}  // namespace opweave::passes
