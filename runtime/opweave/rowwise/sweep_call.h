// How the loop of a sweep is called on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opweave/base/operator_row.h"

namespace opweave::rowwise {

/// The most elements that a sweep computes at a time.
inline constexpr int64_t kSweepLanes = 16;
/// The most columns of a call that folds down its rows.
inline constexpr int64_t kMaxFoldedColumns = 1024;
/// The most folds that may be interleaved in one row.
inline constexpr int64_t kMaxFoldWays = 4;

/// Whether the loop of a sweep that reads and stores so many operands takes interleaved folds. Any other
/// operand would usually be broadcast, and so cost more to pack than is saved.
constexpr bool TakesInterleavedFolds(size_t reads, size_t stores) { return reads == 1 && stores == 0; }

struct SweepOperand {
  std::byte* data;
  int64_t row_stride;  ///< In bytes.
  int32_t ahead;       ///< How many bytes further on to prefetch; 0 not to.
  bool held;           ///< Whether one element stands for a whole row.
  bool stream;         ///< Whether stores bypass the cache.
  uint8_t width = 0;   ///< The bytes of an element that is stored, or 0 if nothing needs it.
};

/// `rows` runs of `columns` consecutive elements. A run of fewer than kSweepLanes must have room for that
/// many. Some elements are computed twice, so no result may lie over an operand that is read.
struct SweepCall {
  const SweepOperand* operands;
  const runtime::AttributeValue* attributes;
  int64_t rows;
  int64_t columns;
  int64_t first_place;  ///< Of the block's first element, among those that are folded with it.
  /// 1, 2 or 4: how many totals a fold gives for each row. The columns go to them in turn.
  int64_t ways;
  bool folds_down;  ///< Whether a fold gives a total for each column, rather than for each row.
  bool prefetch;
};

using SweepLoop = void (*)(const SweepCall&);

}  // namespace opweave::rowwise
