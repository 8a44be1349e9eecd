// The inner loop of a rotary position embedding.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// Turns `pairs` pairs of one head's elements by the angles whose cosines and sines are given.
using RotationMicrokernel = void (*)(const void* x, const void* cos, const void* sin, int64_t pairs, void* y);

struct RotationMicrokernels {
  RotationMicrokernel halves;      ///< Element i is paired with element i + pairs.
  RotationMicrokernel neighbours;  ///< Element 2i is paired with element 2i + 1.
};

/// For any type of float.
const RotationMicrokernels& RotationFor(int32_t element_type, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
