// The shape of concatenated or stacked tensors.
#pragma once

#include <span>

#include "opweave/base/tensor_view.h"

namespace opweave::ops {

/// Along an axis or, if `stack`, along a new one. Throws unless the parts can fit, and have one type.
runtime::FixedShape JoinedShape(std::span<const runtime::TensorView> parts, size_t axis, bool stack);

}  // namespace opweave::ops
