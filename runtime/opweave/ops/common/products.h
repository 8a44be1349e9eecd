// NumPy's matmul, on factors that may have been transposed.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// A transposition swaps the last two axes, and leaves a vector as it is.
FixedShape FactorShape(Dims dims, bool transposed);
Window Factor(const TensorView& view, bool transposed);

/// `a` and `b` are the shapes of the first input and of number `second`, after any transposition.
FixedShape InferProduct(const Inputs& inputs, Dims a, Dims b, size_t second = 1);

/// For the inputs a, b and c.
FixedShape InferGemm(const Inputs& inputs, bool transposes_a, bool transposes_b);

[[noreturn]] void FailProduct(const Inputs& inputs, const std::string& reason, size_t second = 1);

}  // namespace opweave::ops
