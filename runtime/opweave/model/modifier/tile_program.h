// The deferred part of a modifier, as a block pipeline over tiles.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "opweave/model/modifier/deferred_run.h"
#include "opweave/pipeline/block_step.h"

namespace opweave::runtime {

/// How the bounds of an integer or a bool follow from those of its operands. The unary rules end at kAbs.
// clang-format off
enum class IntervalRule {
  kNone, kSorted,
  kSame, kNot, kNeg, kAbs,
  kSum, kDifference, kProduct, kQuotient, kRemainder, kMin, kMax,
  kLess, kLessOrEqual, kGreater, kGreaterOrEqual, kEqual,
  kWhere,
};
// clang-format on

class TileProgram : public TiledModifier {
 public:
  enum Axis { kBatch, kHead, kQuery, kKey };

  /// One value of the pipeline. Its inputs come before it.
  struct Term {
    enum class Kind { kScores, kTensor, kLookup, kStep, kDiscarded };

    /// What is known about a step, for proving that scores are -inf.
    enum class Meaning { kOther, kWhere, kSum, kSameNumber };

    Kind kind;
    int32_t type;
    uint32_t axes = 0;  ///< A bit per Axis that it varies along.
    bool reads_scores = false;
    const std::byte* data = nullptr;      ///< Of a tensor, or of a lookup's table.
    std::array<int64_t, 4> strides = {};  ///< In bytes, by Axis.
    int64_t table_length = 0;
    int64_t table_stride = 0;
    BlockStep step = {};  ///< A lookup has only the one input, its indices.
    Meaning meaning = Meaning::kOther;
    IntervalRule rule = IntervalRule::kNone;
    bool is_bounded = false;         ///< Whether it has a rule, as has all that it reads.
    bool follows_diagonals = false;  ///< Whether it depends only on how far a key is from a query.

    /// What each tile holds, once some thread has looked. Only for a term that several heads share, and that
    /// intervals do not bound.
    std::shared_ptr<std::atomic<Uniformity>[]> uniformity_cache = nullptr;

    bool Varies(Axis axis) const { return (axes >> axis & 1U) != 0; }

    /// Of a tensor's element, or a lookup's table, for a query and a key in the tile's head.
    const std::byte* AddressOf(const ScoreTile& tile, int64_t query, int64_t key) const {
      return data + tile.batch * strides[kBatch] + tile.head * strides[kHead] + query * strides[kQuery] +
             key * strides[kKey];
    }
  };

  /// Throws Obstacle.
  TileProgram(const Program& program, Program::Values captured, const TileGeometry& geometry,
              const KernelContext& context);

  std::unique_ptr<TileWorker> NewWorker() const override;

  const TileGeometry& geometry() const { return geometry_; }
  const std::vector<Term>& terms() const { return terms_; }
  size_t result() const { return result_; }

  /// Where a tile's entry lies in a term's `uniformity_cache`.
  int64_t CacheIndexOf(const Term& term, const ScoreTile& tile) const;

 private:
  /// For each axis of a value, the Axis that it runs along, or -1.
  using Roles = std::vector<int>;

  size_t Lower(const Value* value, Roles roles);
  size_t LowerAligned(const Value* value, const Roles& roles);
  size_t LowerElementwise(const Deferred& deferred, int32_t type, const Roles& roles);
  size_t LowerLookup(const Deferred& deferred, const Roles& roles);
  size_t AddStep(const Deferred& deferred, int32_t type, BlockStep step);
  size_t Add(Term term);
  void CacheUniformityOf(size_t index);

  TileGeometry geometry_;
  std::array<int64_t, 4> tile_counts_;  ///< By Axis.
  DeferredRun run_;
  std::deque<Value> defaults_;
  std::map<std::pair<const Value*, Roles>, size_t> lowered_;
  std::vector<Term> terms_;
  size_t result_;
};

}  // namespace opweave::runtime
