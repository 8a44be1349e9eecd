// The broadcast planner: turns operands of any shapes and strides into blocks that a loop can run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor_view.h"

namespace opweave::runtime {

/// Stack space that one thread uses to pack the operands of a block.
inline constexpr int64_t kPackingBytes = int64_t{32} * 1024;

/// From this length on, a row gains from streaming even if it starts and ends inside cache lines.
inline constexpr int64_t kLongStreamedRowBytes = 16384;

/// One pass over outputs that have the same shape.
struct Pass {
  Loop loop;
  const AttributeValue* attributes;
  std::span<const TensorView> inputs;
  std::span<const TensorView> outputs;
  Dims shape;                            ///< The outputs' shape, of at least one element.
  std::span<const int32_t> permutation;  ///< The input axis of each output axis; empty for the identity.
  uint32_t unused = 0;                   ///< A bit per operand that takes no part in this pass.
  bool in_place = false;                 ///< Whether an output is also an input.
};

/// A pass with its axes merged and cut into blocks.
struct Plan {
  struct Axis {
    int64_t length;
    int64_t tile;                  ///< The length of a block.
    int64_t stride[kMaxOperands];  ///< In bytes; 0 where an operand is broadcast.
  };

  /// Merges the axes. The plan is ready to run after CutIntoBlocks.
  explicit Plan(const Pass& pass);

  /// Chooses blocks of at most about `limit` elements.
  void CutIntoBlocks(int64_t limit);
  /// Chooses blocks that divide about evenly into so many shares.
  void CutIntoShares(int64_t elements, int64_t shares);

  int64_t BlockCount() const;
  /// What the operands take up in the cache, where a broadcast element counts once.
  int64_t DistinctBytes() const;
  /// Whether short rows of the output end inside cache lines, where streamed and ordinary stores would meet.
  bool RowsSplitCacheLines() const;
  const Axis& innermost() const { return axes[rank - 1]; }

  Loop loop;
  const AttributeValue* attributes;
  size_t input_count;
  size_t operand_count;
  uint32_t unused;
  bool in_place;
  bool stream = false;
  bool prefetch = false;
  /// Whether loops read the operands where they lie, as rows and columns. Otherwise each block is one
  /// long run, and operands that are not dense over it are packed.
  bool direct = true;
  int64_t total_width = 0;   ///< The bytes of one element of every operand.
  int64_t packing_capacity;  ///< The most elements in a packed block.
  std::byte* data[kMaxOperands];
  int64_t width[kMaxOperands];
  size_t rank = 0;
  Axis axes[kMaxRank + 1];  ///< Outermost first. At least two, padded with axes of length 1.

 private:
  void ReadAxes(const Pass& pass);
  void MergeAxes();
  bool RowsAreContiguous() const;
  bool RowsRepeat() const;
  bool TileForTranspose();
  void TileInnermostAxes(int64_t limit, size_t outermost);
};

}  // namespace opweave::runtime
