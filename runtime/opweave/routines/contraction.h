// Sums of products over labelled axes, as a series of matrix products.
#pragma once

#include <string>
#include <vector>

#include "opweave/op/context.h"

namespace opweave::routines {

/// A character for each axis of a tensor.
using Labels = std::string;

/// Multiplies the operands along the axes with equal labels, and sums over those that the dense result lacks.
/// Such axes must have equal lengths, or length 1. 16-bit floats are rounded once, at the end.
void Contract(const ops::Context& context, std::span<const runtime::TensorView> operands,
              std::span<const Labels> labels, const runtime::TensorView& result, const Labels& result_labels);

}  // namespace opweave::routines
