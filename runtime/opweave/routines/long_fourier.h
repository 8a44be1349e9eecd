// Fourier transforms of lines so long that one must be shared among threads, and stopped midway.
#pragma once

#include "opweave/routines/fourier.h"

namespace opweave::routines {

/// Whether pocketfft, which cannot be stopped, would take over about 0.1 s for one line.
bool IsLongLine(int64_t length);

/// TransformLines, made of transforms of shorter lines.
void TransformLongLines(const ops::Context& context, const FourierTransform& transform,
                        const runtime::TensorView& source, const runtime::TensorView& target);

}  // namespace opweave::routines
