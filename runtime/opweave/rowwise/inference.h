#pragma once

#include "opweave/rowwise/program.h"

namespace opweave::rowwise {

/// The RoutineRow::infer of every row formula.
void InferOutputs(const ops::Inputs& inputs, const runtime::AttributeValue* attributes,
                  ops::OutputFacts& outputs);

/// The variant of a call whose types have been checked.
size_t VariantOf(const ops::Inputs& inputs, const runtime::AttributeValue* attributes);

}  // namespace opweave::rowwise
