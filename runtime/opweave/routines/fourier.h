// Fourier transforms of many lines of samples.
#pragma once

#include "opweave/op/context.h"

namespace opweave::routines {

struct FourierTransform {
  int64_t length;  ///< At least 1.
  bool inverse;    ///< It then divides by the length.
  /// Null, or a weight for each of `length` samples, of the source's type.
  const void* window = nullptr;
};

/// Both views are [outer, inner, samples, parts], with strides and of one type of float. `parts` is 1 for
/// real numbers and 2 for complex ones, and its stride is 1. Lines of the source may overlap. They are cut,
/// or padded with zeros, to the length; the target gets the first samples of each result, at most that many.
/// A real target asks for the inverse of a one-sided spectrum.
///
/// A line's bits depend on nothing but that line. The target may be the source itself.
void TransformLines(const ops::Context& context, const FourierTransform& transform,
                    const runtime::TensorView& source, const runtime::TensorView& target);

}  // namespace opweave::routines
