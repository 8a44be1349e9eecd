// Takes a block of rows through a small decision tree with no branch and no gather: each node in turn is
// tested on all the rows, one byte for each.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

inline constexpr int64_t kSweepRows = 128;
inline constexpr int64_t kSweepLeaves = 256;
/// A column of bytes serves this many of a feature's thresholds.
inline constexpr uint32_t kThresholdsPerByte = 255;
/// The ranks of this many rows lie side by side.
inline constexpr int64_t kRankLanes = 8;

/// Leaves are numbered from the left, and nodes are listed before their children. A row is known by the
/// leftmost leaf that it can still reach, so it is at a node exactly if that is the node's `first`. Bytes are
/// repeated four times.
struct SweepNode {
  uint32_t column;       ///< Times kSweepRows.
  uint32_t threshold;    ///< A row goes right if its byte is greater. Both are signed.
  uint32_t first;        ///< The leftmost leaf below it.
  uint32_t first_right;  ///< That of its right child.
};

struct TreeMicrokernels {
  /// Makes the bytes of `groups` groups of ranks, which lie `stride` apart, for the thresholds from `first`
  /// on.
  void (*narrow)(const uint32_t* ranks, int64_t stride, int64_t groups, uint32_t first, int8_t* bytes);
  /// Finds the leaves of kSweepRows rows.
  void (*sweep)(const SweepNode* nodes, int64_t count, const int8_t* columns, uint8_t* leaves);
};

/// Null for an instruction set without vectors.
const TreeMicrokernels* TreesFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
