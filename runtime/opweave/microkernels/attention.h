// The microkernels of attention: its online softmax, its masks, and tiles of any type of float.
#pragma once

#include "opweave/microkernels/gemm.h"

namespace opweave::microkernels {

/// The softmax of a strip of queries so far, with a column for each. The rows of `scores` and `results` are
/// one GEMM tile apart.
template <class C>
struct OnlineSoftmax {
  int64_t columns;  ///< The queries, rounded up to whole vectors.
  C* peaks;         ///< The running maximum of the scores, or a little less.
  C* totals;        ///< The running sum of exp(score - peak).
  C* results;       ///< A row for each element of a value.
};

/// scores = queries keys^T, for few queries.
template <class C>
struct DotProducts {
  const C* queries;  ///< Dense rows of `depth`.
  int64_t query_count;
  const C* keys;
  int64_t key_stride;
  int64_t key_count;
  int64_t depth;  ///< A whole number of vectors.
  C* scores;      ///< A row for each query.
  int64_t score_stride;
  /// While key i is multiplied, the first `bytes` of row i of each of these are prefetched.
  struct {
    Matrix rows;
    int64_t bytes;
  } next[2];
};

/// C is float or double, the type that attention is computed in.
template <class C>
struct AttentionMicrokernels {
  /// From a float no wider than C, or from bools, which load as the numbers that their bytes hold.
  Packer load;
  /// Rounds rows of C into dense rows of a float no wider.
  void (*store)(const C* from, int64_t stride, int64_t rows, int64_t columns, const Matrix& to);
  void (*scale)(C* row, int64_t length, C factor);

  /// Turns a row of scores for each key into weights beside the peak so far, and rescales the totals and the
  /// first `result_rows` results to that peak.
  void (*weigh_columns)(const OnlineSoftmax<C>&, C* scores, int64_t keys, int64_t result_rows);
  /// Turns scores into probabilities, once the peaks and totals are final.
  void (*make_probabilities)(const OnlineSoftmax<C>&, C* scores, int64_t keys);
  /// Divides the results by the totals. A query that saw no key gets zeros.
  void (*normalize_columns)(const OnlineSoftmax<C>&, int64_t result_rows);

  void (*dot)(const DotProducts<C>&);
  /// As `weigh_columns`, for one query. Returns the factor that rescales its earlier results.
  C (*weigh_row)(C* scores, int64_t keys, C& peak, C& total);
  /// sum = part exp(part_peak - peak), plus the old sum if `accumulate`. `length` is a whole number of
  /// vectors.
  void (*merge)(const C* part, C part_peak, C peak, C* sum, int64_t length, bool accumulate);

  /// The softmax of one row. `y` may be `x`.
  void (*softmax)(const C* x, C* y, int64_t length);
  /// Sets each score to cap tanh(score / cap).
  void (*soft_cap)(C* scores, int64_t stride, int64_t rows, int64_t columns, C cap);
  /// Adds a mask of the same stride or, if it holds bools, hides the scores where it is 0.
  void (*apply_mask)(C* scores, const C* mask, int64_t stride, int64_t rows, int64_t columns,
                     bool holds_bools);
};

/// These go with the GEMM microkernel of the same type and instruction set.
template <class C>
const AttentionMicrokernels<C>& AttentionFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
