// NumPy's matmul, on factors that may have been transposed.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// `a` and `b` are the shapes of the first two inputs, after any transposition.
FixedShape InferProduct(const Inputs& inputs, Dims a, Dims b);

[[noreturn]] void FailProduct(const Inputs& inputs, const std::string& reason);

}  // namespace opweave::ops
