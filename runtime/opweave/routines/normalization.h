// The part of layer and RMS normalisation that is the same for every type and instruction set.
#pragma once

#include "opweave/base/routine_call.h"

namespace opweave::routines {

/// Rows of `length` elements, all of one type.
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

/// `in_float64` serves a call whose scale has another type than its data. With `centres`, the third input is
/// a bias and the second output the mean.
void Normalize(runtime::RoutineCall& call, bool centres, NormalizeRows kernel, NormalizeRows in_float64);

}  // namespace opweave::routines
