#include "opweave/cuda/row_launches.h"

#include <algorithm>
#include <numeric>

#include "opweave/base/error.h"
#include "opweave/rowwise/plan_cache.h"

namespace opweave::cuda {
namespace {

using namespace runtime;
using rowwise::Buffer;
using rowwise::kNowhere;
using rowwise::Step;

/// Where each buffer lies, as an operand that starts with it, and its strides.
struct Memory {
  std::vector<DeviceOperand> starts;
  std::vector<Shape> strides;
  std::vector<Tensor> shared;
};

Shape DenseStrides(Dims shape, int64_t width) {
  Shape strides(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) strides[axis] = std::exchange(width, width * shape[axis]);
  return strides;
}

Memory PlaceBuffers(RoutineCall& call, const rowwise::Plan& plan) {
  using enum DeviceOperand::Kind;
  Memory memory;
  for (const Buffer& buffer : plan.buffers) {
    DeviceOperand& start =
        memory.starts.emplace_back(DeviceOperand{.data = nullptr,
                                                 .offset = 0,
                                                 .stride = {},
                                                 .kind = kMemory,
                                                 .type = static_cast<uint8_t>(buffer.type)});
    const auto width = static_cast<int64_t>(ElementSize(buffer.type));
    Shape& strides = memory.strides.emplace_back(
        DenseStrides(buffer.shape, buffer.kind == Buffer::Kind::kPositions ? 1 : width));
    switch (buffer.kind) {
      case Buffer::Kind::kInput:
        start.data = call.input(buffer.index).bytes();
        ByteStrides(call.input(buffer.index), strides.data());
        break;
      case Buffer::Kind::kOutput:
        start.data = call.Output(buffer.index, buffer.type, buffer.shape).bytes();
        break;
      case Buffer::Kind::kShared:
        start.data = memory.shared.emplace_back(call.Allocate(buffer.type, buffer.shape)).view().bytes();
        break;
      case Buffer::Kind::kScalar:
        start.kind = kImmediate;
        start.offset = static_cast<int64_t>(buffer.bits);
        break;
      default:
        start.kind = buffer.kind == Buffer::Kind::kLocal
                         ? kLocal
                         : (buffer.kind == Buffer::Kind::kPositions ? kPosition : kDiscarded);
    }
  }
  return memory;
}

/// Returns the bytes of one row's temporaries.
int64_t PlaceLocals(const rowwise::Plan& plan, const rowwise::Group& group, Memory& memory) {
  int64_t bytes = 0;
  std::vector<bool> is_placed(plan.buffers.size());
  for (const Step& step : group.steps) {
    for (const rowwise::Operand& operand : step.operands) {
      const Buffer& buffer = plan.buffers[operand.buffer];
      if (buffer.kind != Buffer::Kind::kLocal || is_placed[operand.buffer]) continue;
      is_placed[operand.buffer] = true;
      int64_t size = static_cast<int64_t>(ElementSize(buffer.type));
      for (size_t axis = buffer.shape.size(); axis-- > 0;)
        memory.strides[operand.buffer][axis] =
            buffer.batch[axis] != kNowhere ? 0 : std::exchange(size, size * buffer.shape[axis]);
      memory.starts[operand.buffer].offset = std::exchange(bytes, bytes + RoundUp(size, 8));
    }
  }
  return bytes;
}

/// Neighbouring threads should read neighbouring elements, and a team should have enough of them.
int TeamSize(const rowwise::Group& group, int threads) {
  constexpr int64_t kRowsThatFillAGpu = 16384;
  constexpr int64_t kLongRow = 2048;
  int64_t row = 1;
  bool has_batch_last = false;
  for (const Step& step : group.steps) {
    int64_t elements = 1;
    for (const Step::Axis& axis : step.axes) elements *= axis.batch == kNowhere ? axis.length : 1;
    if (elements > row) has_batch_last = step.axes.back().batch != kNowhere;
    row = std::max(row, elements);
  }
  if (row < kWarpSize / 2 || (has_batch_last && ElementCount(group.batch) >= kRowsThatFillAGpu)) return 1;
  return row < kLongRow ? kWarpSize : threads;
}

void DescribeStep(const Step& step, bool has_folds, const Memory& memory, DeviceStep& described,
                  std::span<DeviceOperand> operands) {
  std::vector<rowwise::Walk> walks;
  for (size_t index = 0; index < operands.size(); ++index) {
    const rowwise::Operand& operand = step.operands[index];
    operands[index] = memory.starts[operand.buffer];
    operands[index].offset += walks.emplace_back(operand, memory.strides[operand.buffer]).offset;
  }
  enum Section { kBatch, kKept, kShared };
  const auto place_of = [&](size_t axis) {
    const Step::Axis& along = step.axes[axis];
    return std::pair(along.batch != kNowhere ? kBatch : (has_folds && !along.is_folded ? kKept : kShared),
                     along.batch);
  };
  std::vector<size_t> order(step.axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, place_of);

  described = {
      .length = {}, .kept = 1, .shared = 1, .first_kept = 0, .first_shared = 0, .rank = 0, .runs = true};
  for (size_t at = 0; at < order.size(); ++at) {
    const size_t axis = order[at];
    const int64_t length = step.axes[axis].length;
    const Section section = place_of(axis).first;
    const bool continues = at > 0 && place_of(order[at - 1]).first == section &&
                           std::ranges::all_of(walks, [&](const auto& walk) {
                             return walk.strides[order[at - 1]] == walk.strides[axis] * length;
                           });
    if (!continues && described.rank == kMaxStepAxes)
      Fail("on CUDA, a row formula's operands can be laid out along at most ", kMaxStepAxes,
           " separate axes");
    if (!continues) described.length[described.rank++] = 1;
    described.length[described.rank - 1] *= length;
    for (size_t index = 0; index < operands.size(); ++index)
      operands[index].stride[described.rank - 1] = walks[index].strides[axis];
    if (section == kBatch) described.first_kept = described.rank;
    if (section != kShared) described.first_shared = described.rank;
    if (section != kBatch) (section == kKept ? described.kept : described.shared) *= length;
  }
}

}  // namespace

void ForEachRowLaunch(RoutineCall& call, const CudaTuning& tuning, int64_t max_blocks,
                      std::span<DeviceStep> steps, std::span<DeviceOperand> operands,
                      const std::function<void(const DeviceGroup&, int64_t blocks, int threads)>& launch) {
  // Enough threads to fill a GPU several times over, unless their temporaries would leave its cache far
  // behind.
  constexpr int64_t kMostThreads = int64_t{1} << 20;
  constexpr int64_t kMostLocalBytes = int64_t{64} << 20;
  const auto plan =
      rowwise::ScheduleFor<rowwise::Plan>(call, call.attributes(), rowwise::WantedOutputs(call));
  const List<rowwise::Sweep> sweeps = plan->program->sweeps;
  const auto threads = static_cast<int>(RoundUp(tuning.block_size, kWarpSize));
  Memory memory = PlaceBuffers(call, *plan);
  for (const rowwise::Group& group : plan->groups) {
    DeviceGroup described{ElementCount(group.batch), TeamSize(group, threads), nullptr,
                          PlaceLocals(*plan, group, memory)};
    std::ranges::fill(steps, DeviceStep{});
    for (const Step& step : group.steps) {
      size_t first = 0;
      for (size_t before = 0; before < step.sweep; ++before) first += sweeps[before].operands.size();
      DescribeStep(step, sweeps[step.sweep].folds.size() > 0, memory, steps[step.sweep],
                   operands.subspan(first, step.operands.size()));
    }
    const int64_t teams = threads / described.team_size;
    int64_t blocks = std::min(DivideUp(described.rows, teams * tuning.work_per_thread), max_blocks);
    if (described.local_bytes > 0)
      blocks = std::min(
          {blocks, kMostThreads / threads, DivideUp(kMostLocalBytes, teams * described.local_bytes)});
    const int64_t bytes[] = {std::min(blocks * teams, described.rows) * described.local_bytes};
    const Tensor locals = bytes[0] > 0 ? call.Allocate(kUint8, bytes) : Tensor();
    described.locals = locals.view().bytes();
    launch(described, blocks, threads);
  }
}

}  // namespace opweave::cuda
