#include "opweave/cuda/row_launches.h"

#include <algorithm>
#include <numeric>
#include <tuple>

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
      case Buffer::Kind::kSummed:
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

/// Enough to fill a GPU, unless their totals would come near the size of what is summed.
int64_t ChunkCount(const rowwise::Group& group, const DeviceGroup& described) {
  constexpr int64_t kThreadsThatFillAGpu = int64_t{1} << 17;
  constexpr int64_t kLeastElementsPerTotal = 8;
  return std::min({DivideUp(kThreadsThatFillAGpu, described.tasks * described.team_size),
                   DivideUp(group.ElementsPerTotal(), kLeastElementsPerTotal), described.summed_rows});
}

DeviceGroup DescribeGroup(const rowwise::Group& group, int threads) {
  DeviceGroup described{1, TeamSize(group, threads), nullptr, 0};
  for (size_t axis = 0; axis < group.batch.size(); ++axis)
    (group.IsSummed(axis) ? described.summed_rows : described.tasks) *= group.batch[axis];
  described.chunks = ChunkCount(group, described);
  described.tasks *= described.chunks;
  return described;
}

int64_t BytesOf(const Buffer& buffer) {
  return ElementCount(buffer.shape) * static_cast<int64_t>(ElementSize(buffer.type));
}

void PlaceTotals(RoutineCall& call, const rowwise::Plan& plan, int threads,
                 const std::function<void(void*, size_t)>& clear, Memory& memory) {
  for (size_t index = 0; index < plan.buffers.size(); ++index) {
    if (plan.buffers[index].kind != Buffer::Kind::kSummed) continue;
    const auto sums_into_it = [index](const Step& step) {
      return step.SumsAcrossRows() && step.operands[1].buffer == index;
    };
    int64_t bytes[] = {BytesOf(plan.buffers[index])};
    for (const rowwise::Group& group : plan.groups) {
      if (std::ranges::any_of(group.steps, sums_into_it)) bytes[0] *= DescribeGroup(group, threads).chunks;
    }
    memory.starts[index].data = memory.shared.emplace_back(call.Allocate(kUint8, bytes)).view().bytes();
    clear(memory.starts[index].data, bytes[0]);
  }
}

void DescribeStep(const rowwise::Group& group, const Step& step, bool has_folds, const Memory& memory,
                  DeviceStep& described, std::span<DeviceOperand> operands) {
  std::vector<rowwise::Walk> walks;
  for (size_t index = 0; index < operands.size(); ++index) {
    const rowwise::Operand& operand = step.operands[index];
    operands[index] = memory.starts[operand.buffer];
    operands[index].offset += walks.emplace_back(operand, memory.strides[operand.buffer]).offset;
  }
  enum Section { kBatch, kKept, kShared };
  const auto place_of = [&](size_t axis) {
    const Step::Axis& along = step.axes[axis];
    if (along.batch != kNowhere) return std::tuple(kBatch, group.IsSummed(along.batch), along.batch);
    return std::tuple(has_folds && !along.is_folded && !along.is_summed ? kKept : kShared, false, kNowhere);
  };
  std::vector<size_t> order(step.axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, place_of);

  described = {};
  described.kept = described.shared = 1;
  described.runs = true;
  for (size_t at = 0; at < order.size(); ++at) {
    const size_t axis = order[at];
    const int64_t length = step.axes[axis].length;
    const Section section = std::get<Section>(place_of(axis));
    const bool continues = at > 0 && std::get<Section>(place_of(order[at - 1])) == section &&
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

/// Describes the sum of the later chunks' totals into the first's, for a step that sums back across rows.
DeviceGroup DescribeSumOfChunks(int64_t chunks, const Buffer& totals, DeviceStep& step,
                                std::span<DeviceOperand> operands) {
  const int64_t bytes = BytesOf(totals);
  const auto width = static_cast<int64_t>(ElementSize(totals.type));
  step = {.length = {bytes / width, chunks - 1},
          .kept = 1,
          .shared = chunks - 1,
          .first_kept = 1,
          .first_shared = 1,
          .rank = 2,
          .runs = true,
          .chunk_stride = 0};
  const auto [data, offset, stride, kind, type] = operands[1];
  operands[0] = {data, bytes, {width, bytes}, kind, type};
  operands[1] = {data, 0, {width, 0}, kind, type};
  return {bytes / width, chunks > kWarpSize ? kWarpSize : 1, nullptr, 0};
}

}  // namespace

void ForEachRowLaunch(RoutineCall& call, const CudaTuning& tuning, int64_t max_blocks,
                      std::span<DeviceStep> steps, std::span<DeviceOperand> operands,
                      const std::function<void(const DeviceGroup&, int64_t blocks, int threads)>& launch,
                      const std::function<void(void* memory, size_t bytes)>& clear) {
  // Enough threads to fill a GPU several times over, unless their temporaries would leave its cache far
  // behind.
  constexpr int64_t kMostThreads = int64_t{1} << 20;
  constexpr int64_t kMostLocalBytes = int64_t{64} << 20;
  const auto plan =
      rowwise::ScheduleFor<rowwise::Plan>(call, call.attributes(), rowwise::WantedOutputs(call));
  const List<rowwise::Sweep> sweeps = plan->program->sweeps;
  const auto threads = static_cast<int>(RoundUp(tuning.block_size, kWarpSize));
  const auto operands_of = [&](const Step& step) {
    size_t first = 0;
    for (size_t before = 0; before < step.sweep; ++before) first += sweeps[before].operands.size();
    return operands.subspan(first, step.operands.size());
  };
  const auto run = [&](DeviceGroup group) {
    const int64_t teams = threads / group.team_size;
    int64_t blocks = std::min(DivideUp(group.tasks, teams * tuning.work_per_thread), max_blocks);
    if (group.local_bytes > 0)
      blocks =
          std::min({blocks, kMostThreads / threads, DivideUp(kMostLocalBytes, teams * group.local_bytes)});
    const int64_t bytes[] = {std::min(blocks * teams, group.tasks) * group.local_bytes};
    const Tensor locals = bytes[0] > 0 ? call.Allocate(kUint8, bytes) : Tensor();
    group.locals = locals.view().bytes();
    launch(group, blocks, threads);
  };

  Memory memory = PlaceBuffers(call, *plan);
  PlaceTotals(call, *plan, threads, clear, memory);
  for (const rowwise::Group& group : plan->groups) {
    DeviceGroup described = DescribeGroup(group, threads);
    described.local_bytes = PlaceLocals(*plan, group, memory);
    std::ranges::fill(steps, DeviceStep{});
    for (const Step& step : group.steps) {
      const rowwise::Sweep& sweep = sweeps[step.sweep];
      DescribeStep(group, step, sweep.folds.size() > 0 || sweep.sums_back, memory, steps[step.sweep],
                   operands_of(step));
      if (step.SumsAcrossRows())
        steps[step.sweep].chunk_stride = BytesOf(plan->buffers[step.operands[1].buffer]);
    }
    run(described);
    for (const Step& step : group.steps) {
      if (described.chunks == 1 || !step.SumsAcrossRows()) continue;
      std::ranges::fill(steps, DeviceStep{});
      run(DescribeSumOfChunks(described.chunks, plan->buffers[step.operands[1].buffer], steps[step.sweep],
                              operands_of(step)));
    }
  }
}

}  // namespace opweave::cuda
