#include "opweave/model/fusion/row_runner.h"

#include <algorithm>

#include "opweave/base/error.h"
#include "opweave/base/interruption.h"
#include "opweave/graph/schedule.h"
#include "opweave/memory/scratch.h"

namespace opweave::runtime {

RowRunner::RowRunner(std::span<const Instruction> instructions, Frame& frame)
    : instructions_(instructions), frame_(frame) {
  std::vector<size_t> made = {Schedule::kAbsent};
  for (const Instruction& instruction : instructions) {
    std::ranges::copy_if(instruction.inputs, std::back_inserter(inputs_),
                         [&](size_t slot) { return std::ranges::count(made, slot) == 0; });
    made.insert(made.end(), instruction.outputs.begin(), instruction.outputs.end());
  }
}

bool RowRunner::TryRun(Profiler& profiler) {
  Signature::Reader reader(last_shapes_);
  for (const size_t slot : inputs_) reader.Read(frame_.value(slot));
  if (!reader.Finish()) plan_ = PlanRows(instructions_, frame_.values());
  if (!plan_) return false;
  const RowPlan& plan = *plan_;
  for (const Instruction* node : plan.smaller) {
    frame_.RunNode(*node, {});
    profiler.Record(frame_, *node);
  }
  Bind(plan);
  const BoundOperator& first = plan.calls[0].node->spec->bound();
  const Team team = TeamOf(plan.bytes, first.row().tuning->cpu.defaults, first.executor());
  team.ForRanges(plan.tiles, [&](int64_t begin, int64_t end) { RunTiles(plan, begin, end); });
  if (profiler.is_on()) {
    std::vector<const Instruction*> nodes(plan.calls.size());
    std::ranges::transform(plan.calls, nodes.begin(), &RowPlan::Call::node);
    profiler.Record(frame_, nodes);
  }
  for (const Instruction& instruction : instructions_) frame_.Release(instruction.released);
  return true;
}

void RowRunner::Bind(const RowPlan& plan) {
  using enum RowPlan::Operand::Place;
  whole_.clear();
  for (const RowPlan::Operand& operand : plan.operands) {
    const auto& [place, slot, from_attribute, element_type, shape, first_axis, donor, buffer] = operand;
    TensorView& view = whole_.emplace_back(TensorView{
        nullptr, shape.data(), nullptr, static_cast<uint32_t>(shape.size()), element_type, Device::kCpu});
    if (place == kInput)
      view = (from_attribute != nullptr ? *from_attribute : frame_.value(slot)).tensor().view();
    if (place != kResult) continue;
    Tensor& result = frame_.NewTensor(slot);
    const size_t given_up = donor != SIZE_MAX ? plan.operands[donor].slot : Schedule::kAbsent;
    if (const Destination* given = frame_.DestinationOf(slot);
        given != nullptr && given->Takes(element_type, shape)) {
      result = given->tensor;
    } else if (donor != SIZE_MAX && frame_.Owns(given_up) &&
               frame_.value(given_up).tensor().CanBecome(element_type, shape)) {
      result.Share(frame_.value(given_up).tensor(), frame_.value(given_up).tensor().view());
    } else {
      result.Remake(element_type, shape);
    }
    view = result.view();
  }
}

void RowRunner::RunTiles(const RowPlan& plan, int64_t begin, int64_t end) const {
  const ScratchBytes scratch(plan.buffers * plan.buffer_bytes);
  const size_t cut = plan.cut_axis;
  int64_t start[kMaxRank];
  const auto part_of = [&](size_t index, int64_t* dims) {
    const RowPlan::Operand& operand = plan.operands[index];
    TensorView part = whole_[index];
    std::ranges::copy(part.shape(), dims);
    int64_t strides[kMaxRank];
    ByteStrides(part, strides);
    const bool is_scratch = operand.place == RowPlan::Operand::Place::kScratch;
    std::byte* data = is_scratch ? scratch.data() + operand.buffer * plan.buffer_bytes : part.bytes();
    for (size_t axis = operand.first_axis; axis <= cut; ++axis) {
      int64_t& length = dims[axis - operand.first_axis];
      if (length == 1) continue;
      if (!is_scratch) data += start[axis] * strides[axis - operand.first_axis];
      length = axis < cut ? 1 : std::min(plan.tile_length, length - start[axis]);
    }
    part.data = data;
    part.dims = dims;
    return part;
  };

  const int64_t along_cut = DivideUp(plan.batch[cut], plan.tile_length);
  for (int64_t tile = begin; tile < end; ++tile) {
    Interruption::Check();
    start[cut] = tile % along_cut * plan.tile_length;
    for (int64_t rest = tile / along_cut, axis = static_cast<int64_t>(cut); axis-- > 0;
         rest /= plan.batch[axis])
      start[axis] = rest % plan.batch[axis];
    for (const RowPlan::Call& call : plan.calls) {
      SmallArray<FixedShape, kMaxOperands> shapes(call.operands.size());
      SmallArray<TensorView, kMaxOperands> parts(call.operands.size());
      for (size_t place = 0; place < call.operands.size(); ++place) {
        const size_t operand = call.operands[place];
        parts.span()[place] =
            operand != SIZE_MAX ? part_of(operand, shapes.span()[place].dims) : TensorView{};
      }
      try {
        call.bound.Run(parts.span().first(call.inputs), call.node->spec->attributes().values(),
                       parts.span().subspan(call.inputs));
      } catch (const Error& error) {
        Fail(NodeText(*call.node->node), ": ", error.what());
      }
    }
  }
}

}  // namespace opweave::runtime
