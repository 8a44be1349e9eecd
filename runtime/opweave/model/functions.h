#pragma once

#include "opweave/model/model.h"

namespace opweave::runtime {

/// Subgraphs and calls of functions, counted together.
inline constexpr size_t kMaxGraphNesting = 100;
inline constexpr size_t kMaxInlinedNodes = 2'000'000;

/// Replaces each call of one of the model's functions by its body, unless there is a kernel of that name.
void InlineFunctions(Model& model);

}  // namespace opweave::runtime
