// Turns the nodes of a stage into the steps of a pipeline.
#pragma once

#include <unordered_map>

#include "opweave/model/fusion/stages.h"

namespace opweave::runtime {

struct Described {
  int32_t element_type;
  Shape shape;
};

using DescribedValues = std::unordered_map<size_t, Described>;  ///< By slot.
using Variants = std::unordered_map<const Instruction*, const VariantRow*>;

/// Needs the stage's members, shape and released slots. Leaves it without a pipeline if it is too large.
void Lower(Stage& stage, const DescribedValues& described, const Variants& variants);

}  // namespace opweave::runtime
