// The part of a reduction that is the same for every operator, type and instruction set.
#pragma once

#include "opweave/base/routine_call.h"

namespace opweave::routines {

/// Folds the terms of some elements into totals. `peaks` has one entry per total, or is null.
struct FoldStage {
  /// One total for each of `rows` consecutive rows.
  void (*rows)(const void* x, int64_t rows, int64_t length, const void* peaks, void* totals);
  /// One total for each of `width` columns.
  void (*columns)(const void* x, int64_t rows, int64_t row_stride, int64_t width, const void* peaks,
                  void* totals);
};

struct ReductionKernels {
  int64_t total_width;        ///< The bytes of a total or a peak.
  FoldStage terms;            ///< Reads the data.
  FoldStage totals;           ///< Reads partial totals.
  FoldStage peak_terms = {};  ///< These two find each group's greatest element, if the formulas use it.
  FoldStage peak_totals = {};
  void (*finish)(const void* totals, const void* peaks, int64_t group_size, int64_t count, void* results);
};

/// Long groups are cut into pieces by their shape alone, so the threads change no bit.
void Reduce(runtime::RoutineCall& call, const ReductionKernels& kernels);

/// Sums in 128 bits, so the mean is exact before it is rounded toward zero. That of no elements is 0.
void ReduceToIntegerMean(runtime::RoutineCall& call);

}  // namespace opweave::routines
