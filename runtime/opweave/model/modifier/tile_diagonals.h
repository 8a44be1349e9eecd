// Terms that depend only on the distance from a query to a key, as ALiBi's bias does. They have one value on
// each diagonal of the scores, which is computed once for many tiles.
#pragma once

#include <vector>

#include "opweave/model/modifier/tile_program.h"

namespace opweave::runtime {

/// Whether a step takes the difference of consecutive positions, or reads only such results and constants.
/// Only tiles whose rows are keys make use of that, so it is false for others.
bool FollowsDiagonals(bool takes_difference, const std::vector<size_t>& inputs, const TileProgram& program);

/// For tiles whose rows are keys. Diagonal 0 is the corner of the first query and the last key.
class DiagonalEvaluator {
 public:
  explicit DiagonalEvaluator(const TileProgram& program);

  /// Some rows of a term that follows diagonals, with the geometry's row length. A loop may read on to the
  /// end of its step. They last until another tile is asked for.
  std::byte* RowsOf(size_t index, const ScoreTile& tile, int64_t first_row);

 private:
  /// A row of a tile for each diagonal that it may start on, from the window's last diagonal to its first.
  /// Every tile is then a slice of these.
  struct Rows {
    Tensor storage;
    int64_t begin = 0;  ///< The rows from here to `end` are written.
    int64_t end = 0;
  };

  /// Moves the window unless it has these diagonals of the tile's head.
  void Cover(const ScoreTile& tile, int64_t first, int64_t count);
  void Compute(size_t index);
  void WriteRows(size_t index, int64_t begin, int64_t end);
  BlockValue Pack(size_t index);
  std::byte* BufferOf(size_t index) { return storage_.view().bytes() + index * length_ * sizeof(int64_t); }

  const TileProgram& program_;
  int64_t diagonals_;  ///< With those that lie beside the last tile, and padded to whole steps of a loop.
  int64_t length_;     ///< Of the window.
  bool varies_with_head_;
  Tensor storage_;
  std::vector<BlockValue> values_;  ///< In the window. Null until they are computed.
  std::vector<Rows> rows_;
  ScoreTile head_ = {};
  int64_t first_ = 0;
};

}  // namespace opweave::runtime
