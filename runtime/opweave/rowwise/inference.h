#pragma once

#include "opweave/rowwise/program.h"

namespace opweave::rowwise {

/// The RoutineRow::infer of every row formula.
void InferOutputs(const ops::Inputs& inputs, const runtime::AttributeValue* attributes,
                  ops::OutputFacts& outputs);

}  // namespace opweave::rowwise
