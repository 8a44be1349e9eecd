// Reads Einsum's equation against the shapes of its inputs.
#pragma once

#include <string_view>

#include "opweave/op/inputs.h"
#include "opweave/routines/contraction.h"

namespace opweave::ops {

struct Equation {
  /// Throws unless the two fit. Lengths may be unknown.
  Equation(std::string_view text, const Inputs& inputs);

  std::vector<routines::Labels> operands;
  routines::Labels result;
  FixedShape shape;  ///< Of the result.
};

}  // namespace opweave::ops
