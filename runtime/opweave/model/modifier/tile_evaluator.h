#pragma once

#include <optional>
#include <vector>

#include "opweave/model/modifier/tile_bounds.h"
#include "opweave/model/modifier/tile_diagonals.h"
#include "opweave/model/modifier/tile_program.h"

namespace opweave::runtime {

/// Runs a tile program on one thread. A tile goes through in blocks of rows, and only the terms that the
/// result needs are computed: where a condition is the same throughout a tile, neither it nor the other
/// branch is.
class TileEvaluator : public TileWorker {
 public:
  explicit TileEvaluator(const TileProgram& program);

  bool Hides(const ScoreTile& tile) override;
  bool ProvesHidden(const ScoreTile& block) override;
  void Apply(const ScoreTile& tile, void* scores) override;

 private:
  using Term = TileProgram::Term;

  /// Some rows of the tile.
  struct Block {
    int64_t first_row;
    int64_t rows;
    uint64_t number;  ///< Differs from that of every block before.
    std::byte* scores;
  };

  struct State {
    std::byte* buffer = nullptr;
    uint64_t block = 0;  ///< The block that `values_` holds it for.
    uint64_t tile = 0;   ///< The tile that `uniformity` is about.
    Uniformity uniformity = Uniformity::kUnknown;
    const std::byte* packed_from = nullptr;
    std::pair<int64_t, int64_t> packed_extent = {};
  };

  void Enter(const ScoreTile& tile);
  Block BlockAt(int64_t first_row, int64_t most_rows, std::byte* scores);
  /// Whether a term has one value throughout the tile. It caches what Deduce finds from the term's inputs, or
  /// failing that, what Inspect finds in its elements.
  Uniformity Classify(size_t index);
  Uniformity Deduce(size_t index);
  Uniformity Inspect(size_t index);

  /// Settles, before any block, which branches the tile needs.
  void Prune(size_t index);
  size_t ReplacementFor(size_t index);

  /// The value goes to `target` if that is given and a loop computes it.
  const BlockValue& Evaluate(size_t index, const Block& block, std::byte* target = nullptr);
  const std::byte* OriginOf(const Term& term, const Block& block) const;
  BlockValue Pack(size_t index, const Block& block);
  BlockValue LookUp(size_t index, const Block& block);

  const TileProgram& program_;
  const std::vector<Term>& terms_;
  TileProgram::Axis row_axis_;
  TileProgram::Axis column_axis_;
  int64_t row_length_;
  int64_t block_rows_;
  TileBounds tile_bounds_;
  TileBounds block_bounds_;
  std::optional<DiagonalEvaluator> diagonals_;
  Tensor storage_;
  std::vector<State> states_;
  std::vector<BlockValue> values_;
  std::vector<size_t> replacements_;  ///< For the current tile: the term that equals each term.
  std::vector<uint64_t> pruned_for_;  ///< The tile that the replacement is for.

  ScoreTile tile_ = {};
  int64_t rows_ = 0;
  int64_t columns_ = 0;
  uint64_t tile_number_ = 0;
  uint64_t bounded_tile_ = 0;  ///< The one that `tile_bounds_` has entered.
  uint64_t block_number_ = 0;
};

}  // namespace opweave::runtime
