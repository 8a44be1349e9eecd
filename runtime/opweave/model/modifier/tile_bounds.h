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
