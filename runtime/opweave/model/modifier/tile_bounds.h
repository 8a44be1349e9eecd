// Interval analysis of a tile program. It proves that a mask hides a block of scores, in a time that does not
// depend on the size of the block.
#pragma once

#include <limits>
#include <vector>

#include "opweave/model/modifier/tile_program.h"

namespace opweave::runtime {

/// Integers from `low` to `high`, inclusive. False is 0 and true is 1.
struct Interval {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();
};

/// The rule for the steps of an operator; kNone if it has none.
IntervalRule IntervalRuleOf(const OperatorRow& row, int32_t input_type, int32_t type);

/// Whether `are_related` holds for the addresses of each element of a tensor and the next. The tensor varies
/// along the queries or the keys, but not both.
template <class Relation>
bool AllNeighbours(const TileProgram::Term& tensor, const TileGeometry& geometry,
                   const Relation& are_related) {
  const auto [batch, heads, queries, keys] = geometry.shape;
  const int64_t length =
      tensor.Varies(TileProgram::kQuery) ? queries : (tensor.Varies(TileProgram::kKey) ? keys : 0);
  const int64_t own_heads = tensor.Varies(TileProgram::kHead) ? heads : 1;
  const int64_t lines = (tensor.Varies(TileProgram::kBatch) ? batch : 1) * own_heads;
  for (int64_t line = 0; length > 1 && line < lines; ++line) {
    const ScoreTile head{line / own_heads, line % own_heads, 0, 0, 0, 0};
    for (int64_t at = 1; at < length; ++at) {
      if (!are_related(tensor.AddressOf(head, at - 1, at - 1), tensor.AddressOf(head, at, at))) return false;
    }
  }
  return true;
}

/// kSorted if a tensor's first and last elements bound those between, in every block; otherwise kNone.
IntervalRule IntervalRuleOf(const TileProgram::Term& tensor, const TileGeometry& geometry);

class TileBounds {
 public:
  explicit TileBounds(const TileProgram& program) : program_(program), intervals_(program.terms().size()) {}

  /// Bounds every term. The block may have any size but 0.
  void Enter(const ScoreTile& block);

  /// For a term of bools: kTrue, kFalse, or kUnknown.
  Uniformity TruthOf(size_t index) const;

  bool ProvesHidden() const { return is_minus_infinity_[program_.result()]; }

 private:
  Interval Bound(const TileProgram::Term& term, const ScoreTile& block) const;
  bool IsMinusInfinity(const TileProgram::Term& term, const ScoreTile& block) const;

  const TileProgram& program_;
  std::vector<Interval> intervals_;
  std::vector<bool> is_minus_infinity_ = std::vector<bool>(intervals_.size());
};

}  // namespace opweave::runtime
