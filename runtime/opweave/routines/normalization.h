// The part of layer and RMS normalisation that is the same for every type and instruction set.
#pragma once

#include "opweave/base/routine_call.h"

namespace opweave::routines {

/// Rows of `length` elements. The scale and the bias have the type of y.
struct RowsToNormalize {
  const void* x;
  void* y;
  int64_t length;
  const void* scale;
  int64_t scale_stride;  ///< Elements from one row's scale to the next.
  const void* bias;      ///< Null for none.
  int64_t bias_stride;
  float epsilon;
  float* means;  ///< These two are null unless they are wanted.
  float* inverse_deviations;
};

using NormalizeRows = void (*)(const RowsToNormalize& rows, int64_t begin, int64_t end);

struct NormalizeKernels {
  NormalizeRows same_type;
  NormalizeRows to_float32;  ///< From a 16-bit float; null for the others.
  NormalizeRows in_float64;  ///< Serves any other pair of types, through copies.
};

/// With `centres`, the third input is a bias and the second output the mean.
void Normalize(runtime::RoutineCall& call, bool centres, const NormalizeKernels& kernels);

}  // namespace opweave::routines
