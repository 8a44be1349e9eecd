// One token's step of linear attention, on a strip of the columns of a head's state. Columns do not affect
// each other.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

struct LinearAttentionStep {
  float* state;  ///< [rows, strip_columns]
  int64_t rows;
  const float* key;
  const float* decay;    ///< A factor for each row, or null.
  const float* value;    ///< [strip_columns]
  const float* beta;     ///< One number for the delta rule, or null.
  const float* queries;  ///< [query_count, rows]
  int64_t query_count;
  float* outputs;  ///< [query_count, strip_columns]
};

struct LinearAttentionMicrokernel {
  int64_t strip_columns;
  void (*step)(const LinearAttentionStep&);
};

const LinearAttentionMicrokernel& LinearAttentionFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
