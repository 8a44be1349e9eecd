// The inner loops of the fused operators that move floats. With `stream`, stores bypass the cache, and the
// thread must call `flush` before another reads them.
#pragma once

#include <span>

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// A scatter makes its output one block at a time, in accumulators that stay in the first-level cache.
inline constexpr int64_t kScatterBlock = 4096;

struct ScatterUpdate {
  int64_t source;  ///< The slice of the updates.
  int64_t target;  ///< The slice of the output.
};

/// Columns `left` to `left + width` of some slices of the output. They are consecutive in memory, and at most
/// kScatterBlock elements.
struct ScatterBlock {
  const void* updates;
  void* output;
  int64_t slice_length;
  int64_t first_slice;
  int64_t slices;
  int64_t left;
  int64_t width;
  bool stream;
};

struct MovementMicrokernels {
  /// Starts from zeros and applies the updates in order, in float32. By reduction: none, add, mul, min, max.
  void (*scatter[5])(const ScatterBlock& block, std::span<const ScatterUpdate> updates);

  /// Zeroes elements `begin` to `end`.
  void (*clear)(void* y, int64_t begin, int64_t end, bool stream);

  /// Sets elements `begin` to `end` of a matrix to the three values: below its diagonal, on it and above.
  void (*triangles)(const void* values, void* y, int64_t rows, int64_t columns, int64_t begin, int64_t end,
                    bool stream);

  void (*flush)();
};

/// For float32, float16 and bfloat16.
const MovementMicrokernels& MovementFor(int32_t element_type, runtime::InstructionSet instruction_set);

inline constexpr int64_t kTransposeTileSide = 128;

/// Transposes and converts tiles `begin` to `end` of a matrix, which count along its rows.
using TransposeCastMicrokernel = void (*)(const void* x, void* y, int64_t rows, int64_t columns,
                                          int64_t begin, int64_t end);

/// For the same types, of which one must have 16 bits.
TransposeCastMicrokernel TransposeCastFor(int32_t from, int32_t to, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
