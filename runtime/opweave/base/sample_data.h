#pragma once

#include <cstdint>

#include "opweave/base/tensor.h"

namespace opweave::runtime {

/// A tensor of unremarkable values that depend on the seed alone: floats from -4 to 4, integers from 0 to 7,
/// bools, or short strings.
Tensor SampleTensor(int32_t element_type, Shape shape, uint64_t seed);

}  // namespace opweave::runtime
