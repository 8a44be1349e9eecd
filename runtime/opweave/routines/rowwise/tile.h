#pragma once

#include "opweave/base/small_array.h"
#include "opweave/memory/scratch.h"
#include "opweave/routines/rowwise/schedule.h"

namespace opweave::routines {

/// What all the threads of a call share.
struct RowCall {
  const rowwise::Plan& plan;
  std::span<const rowwise::SweepLoop> loops;
  std::span<std::byte* const> buffers;
  const runtime::AttributeValue* attributes;
  runtime::InstructionSet instruction_set;
  bool stream = false;
  bool prefetch = false;
};

/// The rows being worked on, and the memory of their temporaries.
class Tile {
 public:
  explicit Tile(const TiledGroup& group);

  void MoveTo(int64_t index);
  /// False at the end of a batch axis that the tiles do not divide.
  bool is_whole() const { return is_whole_; }
  /// Writes the lengths of a step's axes here, and returns how many blocks cover them.
  int64_t Measure(const TiledStep& step, int64_t* lengths) const;
  std::byte* AddressOf(const RowCall& call, const Port& port) const;
  /// Adds up the pieces of a step's folds, in their order, once all its blocks have run.
  void FinishFolds(const RowCall& call, const TiledStep& step) const;
  /// Runs a step that sums back, into the totals of this chunk.
  void SumBack(const RowCall& call, const TiledStep& step, int64_t chunk) const;

 private:
  const TiledGroup& group_;
  runtime::ScratchBytes locals_;
  int64_t start_[runtime::kMaxRank];
  bool is_whole_ = true;
};

/// Runs blocks on one thread, packing the operands that a loop cannot use where they lie.
class BlockRunner {
 public:
  BlockRunner(const RowCall& call, const TiledGroup& group);
  ~BlockRunner();
  BlockRunner(const BlockRunner&) = delete;

  /// `lengths` come from Tile::Measure.
  void Run(const Tile& tile, const TiledStep& step, const int64_t* lengths, int64_t block);
  /// The quick way through a whole tile, for a step that has TiledStep::direct.
  void RunDirect(const Tile& tile, const TiledStep& step);

 private:
  static constexpr size_t kFewPorts = 24;

  /// Tells the loop how wide its stores are, and has an output's bypass the cache if the call's do.
  void ChooseStores(const Port& port, rowwise::SweepOperand& operand) const;
  void Pack(const TiledStep& step, const Port& port, PortLayout layout, const int64_t* extents,
            std::byte* place);

  const RowCall& call_;
  runtime::ScratchBytes slots_;
  /// For each slot of an input, where the whole block in it came from; or null.
  runtime::SmallArray<const std::byte*, kFewPorts> memos_;
};

}  // namespace opweave::routines
