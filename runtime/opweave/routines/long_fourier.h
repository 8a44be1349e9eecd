// Fourier transforms of lines so long that one must be shared among threads, and stopped midway.
#pragma once

#include "opweave/routines/fourier.h"

namespace opweave::routines {

/// pocketfft takes about 0.1 s for a prime length near this, and cannot be stopped.
inline constexpr int64_t kLongestWholeLine = 1 << 19;

/// TransformLines, made of transforms of shorter lines.
void TransformLongLines(const ops::Context& context, const FourierTransform& transform,
                        const runtime::TensorView& source, const runtime::TensorView& target);

}  // namespace opweave::routines
