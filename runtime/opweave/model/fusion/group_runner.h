#pragma once

#include "opweave/model/frame.h"
#include "opweave/model/fusion/plan_cache.h"
#include "opweave/model/fusion/tiled_operands.h"

namespace opweave::runtime {

/// Runs one group of a frame. A group's head is the routine, such as a matrix product, that may come before
/// its elementwise nodes; one stage can then run on each of the head's tiles, as an epilogue.
class GroupRunner final : private TileConsumer {
 public:
  GroupRunner(const Instruction& group, Frame& frame);

  void Run(Profiler& profiler);

 private:
  bool Begin(int64_t columns) override;
  void Take(int64_t top, int64_t left, int64_t rows, int64_t columns) const override;

  void Plan() { stages_ = plans_.StagesFor(frame_.values()); }
  bool IsReadByHead(size_t slot) const;
  /// Whether the stages up to this one can run while the routine still needs its inputs, in no more memory.
  bool NeedsNoMemoryBesideHead(size_t tiled) const;
  /// A bit for each input that an output may be written over now.
  uint32_t DonorsOf(const Stage& stage, const Stage::Output& output, bool beside_head) const;
  bool CanUseDestination(const Stage& stage, const Stage::Output& output) const;
  void RunStagesUpTo(size_t end);

  std::span<const TensorView> BindInputs(const Stage& stage);
  /// Gives a pipeline its scalars and its outputs' memory, and fills `views_`.
  void Bind(Stage& stage);
  void RunPipeline(const Stage& stage);
  void Finish(const Stage& stage, const Instruction* head);

  const Instruction& group_;
  Frame& frame_;
  PlanCache plans_;
  bool head_has_last_read_ = false;       ///< Whether the group releases one of its routine's inputs.
  std::vector<size_t> released_by_head_;  ///< Those of them that no other member reads.

  // Of the run in progress.
  std::span<Stage> stages_;
  Profiler* profiler_ = nullptr;
  size_t next_stage_ = 0;
  bool takes_tiles_ = false;
  bool in_place_ = false;
  TiledOperands tiles_;
  TensorView views_[kMaxOperands] = {};
  std::vector<const Value*> head_arguments_;
};

}  // namespace opweave::runtime
