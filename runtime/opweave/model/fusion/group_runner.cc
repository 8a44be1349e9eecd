#include "opweave/model/fusion/group_runner.h"

#include <algorithm>
#include <bit>

#include "opweave/base/interruption.h"
#include "opweave/pipeline/blocks.h"
#include "opweave/pipeline/dense_run.h"

namespace opweave::runtime {
namespace {

/// Shorter rows are better run as one long row, after the routine.
constexpr int64_t kShortestTileRow = 64;
/// So are tiles that would be cut into parts of fewer elements than this.
constexpr int64_t kSmallestTilePart = 1024;

}  // namespace

GroupRunner::GroupRunner(const Instruction& group, Frame& frame)
    : group_(group), frame_(frame), plans_(group) {
  for (const size_t slot : group.released) {
    const auto reads = [slot](const Instruction& member) {
      return std::ranges::count(member.inputs, slot) > 0;
    };
    if (!IsReadByHead(slot)) continue;
    head_has_last_read_ = true;
    if (std::none_of(group.members.begin() + 1, group.members.end(), reads))
      released_by_head_.push_back(slot);
  }
}

bool GroupRunner::IsReadByHead(size_t slot) const {
  return group_.members[0].routine() != nullptr && std::ranges::count(group_.members[0].inputs, slot) > 0;
}

void GroupRunner::Run(Profiler& profiler) {
  profiler_ = &profiler;
  next_stage_ = 0;
  takes_tiles_ = false;
  if (const Instruction& head = group_.members[0]; head.routine() != nullptr) {
    frame_.RunNode(head, {.consumer = this}, head_arguments_);
    if (takes_tiles_) {
      Finish(stages_[next_stage_++], &head);
    } else {
      profiler.Record(frame_, head);
    }
    takes_tiles_ = false;
    frame_.Release(released_by_head_);
  }
  if (next_stage_ == 0) Plan();
  RunStagesUpTo(stages_.size());
}

bool GroupRunner::Begin(int64_t columns) {
  const size_t result = group_.members[0].outputs[0];
  const Shape& shape = frame_.value(result).tensor().shape();
  if (columns < kShortestTileRow || shape.back() != columns) return false;
  Plan();
  const auto reads_result = [result](const Instruction* member) {
    return std::count(member->inputs.begin(), member->inputs.end(), result) > 0;
  };
  const auto stage = std::find_if(stages_.begin(), stages_.end(), [&](const Stage& candidate) {
    return std::any_of(candidate.members.begin(), candidate.members.end(), reads_result);
  });
  if (!stage->pipeline || stage->shape != shape) return false;
  if (head_has_last_read_ && !NeedsNoMemoryBesideHead(stage - stages_.begin())) return false;
  RunStagesUpTo(stage - stages_.begin());
  tiles_.Measure(BindInputs(*stage), shape);
  if (tiles_.even_rows() * columns < std::min(kSmallestTilePart, ElementCount(shape))) return false;
  takes_tiles_ = true;
  Bind(*stage);
  tiles_.Measure({views_, stage->inputs.size() + stage->outputs.size()}, stage->shape);
  return true;
}

bool GroupRunner::NeedsNoMemoryBesideHead(size_t tiled) const {
  const Stage& stage = stages_[tiled];
  for (const Stage& earlier : stages_.first(tiled)) {
    // An eighth, such as a mask that attention's heads share, is what rounding up a buffer may cost anyway.
    if (8 * ElementCount(earlier.shape) > ElementCount(stage.shape) ||
        std::ranges::any_of(earlier.released, [this](size_t slot) { return IsReadByHead(slot); }))
      return false;
  }
  uint32_t taken = 0;
  return std::ranges::all_of(stage.outputs, [&](const Stage::Output& output) {
    const uint32_t donors = DonorsOf(stage, output, true) & ~taken;
    taken |= donors & (0 - donors);
    return donors != 0 || CanUseDestination(stage, output);
  });
}

uint32_t GroupRunner::DonorsOf(const Stage& stage, const Stage::Output& output, bool beside_head) const {
  uint32_t donors = 0;
  for (uint32_t bits = output.overwrites; bits != 0; bits &= bits - 1) {
    const size_t slot = stage.inputs[std::countr_zero(bits)];
    if (frame_.Owns(slot) && frame_.value(slot).tensor().CanBecome(output.element_type, stage.shape) &&
        !(beside_head && IsReadByHead(slot)))
      donors |= 1U << std::countr_zero(bits);
  }
  return donors;
}

bool GroupRunner::CanUseDestination(const Stage& stage, const Stage::Output& output) const {
  const Destination* given = frame_.DestinationOf(output.slot);
  return given != nullptr && given->Takes(output.element_type, stage.shape);
}

/// An operand may be broadcast along any axis, so a tile is cut wherever a stride changes.
void GroupRunner::Take(int64_t top, int64_t left, int64_t rows, int64_t columns) const {
  const Stage& stage = stages_[next_stage_];
  const size_t inputs = stage.inputs.size();
  const size_t operands = inputs + stage.outputs.size();
  for (const int64_t end = top + rows; top < end;) {
    const int64_t part[] = {std::min(end - top, tiles_.even_rows() - top % tiles_.even_rows()), columns};
    TensorView parts[kMaxOperands];
    for (size_t operand = 0; operand < operands; ++operand)
      parts[operand] = tiles_.Part(operand, top, left, part);
    const Pass pass{stage.pipeline->loop(),
                    stage.pipeline->attributes(),
                    {parts, inputs},
                    {parts + inputs, parts + operands},
                    part,
                    {},
                    0,
                    in_place_};
    RunPass(pass, stage.tuning, nullptr);
    top += part[0];
  }
}

void GroupRunner::RunStagesUpTo(size_t end) {
  for (; next_stage_ < end; ++next_stage_) {
    if (next_stage_ > 0) Interruption::Check();
    Stage& stage = stages_[next_stage_];
    if (stage.members.size() > 1) {
      Bind(stage);
      RunPipeline(stage);
    } else {
      const Instruction& node = *stage.members[0];
      frame_.RunNode(node, {.disposable = DisposableInputs(node.inputs, stage.released)});
    }
    Finish(stage, nullptr);
  }
}

std::span<const TensorView> GroupRunner::BindInputs(const Stage& stage) {
  TensorView* view = views_;
  for (const size_t slot : stage.inputs) *view++ = frame_.value(slot).tensor().view();
  return {views_, view};
}

void GroupRunner::Bind(Stage& stage) {
  for (size_t scalar = 0; scalar < stage.scalars.size(); ++scalar) {
    const size_t slot = stage.scalars[scalar];
    stage.pipeline->SetScalar(
        scalar, slot != Schedule::kAbsent ? frame_.value(slot).tensor().data() : &stage.defaults[scalar]);
  }
  TensorView* view = views_ + BindInputs(stage).size();
  in_place_ = false;
  for (const Stage::Output& output : stage.outputs) {
    Tensor& result = frame_.NewTensor(output.slot);
    if (CanUseDestination(stage, output)) {
      result = frame_.DestinationOf(output.slot)->tensor;
    } else if (const uint32_t donors = DonorsOf(stage, output, takes_tiles_); donors != 0) {
      const Tensor& donor = frame_.value(stage.inputs[std::countr_zero(donors)]).tensor();
      result.Share(donor, donor.view());
      in_place_ = true;
    } else {
      result.Remake(output.element_type, stage.shape);
    }
    *view++ = result.view();
  }
}

void GroupRunner::RunPipeline(const Stage& stage) {
  const Pipeline& pipeline = *stage.pipeline;
  const std::span<const TensorView> inputs(views_, stage.inputs.size());
  const int64_t count = ElementCount(stage.shape);
  const std::span<const uint8_t> widths = pipeline.operand_widths();
  const auto is_whole = [count](const TensorView& view) {
    return view.strides == nullptr && view.size() == count;
  };
  if (count * std::ssize(widths) < stage.tuning.parallel_min_bytes / 8 &&
      std::all_of(inputs.begin(), inputs.end(), is_whole)) {
    LoopCall call;
    for (size_t operand = 0; operand < widths.size(); ++operand) call.data[operand] = views_[operand].bytes();
    call.attributes = pipeline.attributes();
    call.held = 0;
    call.align_to = in_place_ ? -1 : 0;
    return RunDense(pipeline.loop(), call, widths, inputs.size(), count);
  }
  const Pass pass{pipeline.loop(),
                  pipeline.attributes(),
                  inputs,
                  {views_ + inputs.size(), stage.outputs.size()},
                  stage.shape,
                  {},
                  0,
                  in_place_};
  RunPass(pass, stage.tuning, stage.members[0]->spec->bound().executor());
}

void GroupRunner::Finish(const Stage& stage, const Instruction* head) {
  if (profiler_->is_on()) {
    std::vector<const Instruction*> nodes = stage.members;
    if (head != nullptr) nodes.insert(nodes.begin(), head);
    profiler_->Record(frame_, nodes);
  }
  frame_.Release(stage.released);
}

}  // namespace opweave::runtime
