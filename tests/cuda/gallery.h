// The row formulas of examples/gallery, as the GPU checks see them.
#pragma once

#include <span>

#include "opweave/cuda/backend.h"
#include "support/reference_trial.h"

namespace opweave::testing {

cuda::Families GalleryFamilies();
std::span<const VariantReference> GalleryVariants();

}  // namespace opweave::testing
