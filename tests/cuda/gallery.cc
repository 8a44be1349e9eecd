#include "cuda/gallery.h"

#include "gallery/cuda_kernels.h"
#include "support/reference_primitives.h"
// The references need the primitives.
#include "gallery/cuda_references.inc"

namespace opweave::testing {

cuda::Families GalleryFamilies() { return gallery::cuda::KernelFamilies(); }

std::span<const VariantReference> GalleryVariants() { return reference::kCudaVariants; }

}  // namespace opweave::testing
