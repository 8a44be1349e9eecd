#include "opweave/routines/rowwise/driver.h"

#include "opweave/base/convert.h"
#include "opweave/base/routine_call.h"
#include "opweave/routines/rowwise/packing.h"
#include "opweave/routines/rowwise/tile.h"
#include "opweave/rowwise/call_types.h"
#include "opweave/rowwise/plan_cache.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using rowwise::Buffer;

/// Prefetching slows a loop down on data that fits in the second-level caches, or nearly.
constexpr int64_t kRowPrefetchMinBytes = int64_t{4} << 20;

void FillPositions(const Buffer& buffer, std::byte* memory) {
  VisitElementType(buffer.type, [&, count = ElementCount(buffer.shape)]<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      for (int64_t at = 0; at < count; ++at) reinterpret_cast<T*>(memory)[at] = static_cast<T>(at);
    }
  });
}

/// Calls run(step, chunk) for each step of each tile of these tasks, with `tile` in its place.
template <class Run>
void ForEachStep(const TiledGroup& group, int64_t begin, int64_t end, Tile& tile, const Run& run) {
  const bool has_chunks = group.summed_tiles > 1;
  for (int64_t task = begin; task < end; ++task) {
    const int64_t last = has_chunks ? group.FirstTileOf(task + 1) : task + 1;
    const int64_t chunk = has_chunks ? task % group.chunks : 0;
    for (int64_t index = has_chunks ? group.FirstTileOf(task) : task; index < last; ++index) {
      tile.MoveTo(index);
      for (const TiledStep& step : group.steps) run(step, chunk);
    }
  }
}

void RunTiles(const RowCall& call, const TiledGroup& group, int64_t begin, int64_t end) {
  Tile tile(group);
  BlockRunner runner(call, group);
  int64_t lengths[kMaxRank];
  ForEachStep(group, begin, end, tile, [&](const TiledStep& step, int64_t chunk) {
    if (tile.is_whole() && !step.direct.empty()) return runner.RunDirect(tile, step);
    if (step.sums_back) return tile.SumBack(call, step, chunk);
    const int64_t blocks = tile.Measure(step, lengths);
    for (int64_t block = 0; block < blocks; ++block) runner.Run(tile, step, lengths, block);
    if (step.pieces != 1) tile.FinishFolds(call, step);
  });
}

/// For a few long rows: the threads share the blocks of each step, and can stop between them.
void RunTilesTogether(const RowCall& call, const TiledGroup& group, const CpuTuning& tuning,
                      Executor* executor) {
  Tile tile(group);
  int64_t lengths[kMaxRank];
  ForEachStep(group, 0, group.tasks(), tile, [&](const TiledStep& step, int64_t chunk) {
    if (step.sums_back) return tile.SumBack(call, step, chunk);
    const Team team = TeamOf(step.tile_bytes, tuning, executor);
    team.ForRanges(tile.Measure(step, lengths), [&](int64_t begin, int64_t end) {
      BlockRunner runner(call, group);
      for (int64_t block = begin; block < end; ++block) runner.Run(tile, step, lengths, block);
    });
    if (step.pieces != 1) tile.FinishFolds(call, step);
  });
}

/// Into the first chunk's totals, which are the ones that later groups read.
void AddUpChunks(const RowCall& call, const TiledGroup& group) {
  for (const TiledStep& step : group.steps) {
    if (!step.sums_back || step.ports[1].chunk_stride == 0) continue;
    const Port& totals = step.ports[1];
    std::byte* const first = call.buffers[totals.buffer];
    CopyAxis axes[] = {{group.chunks - 1, totals.chunk_stride, 0},
                       {totals.chunk_stride / totals.width, totals.width, totals.width}};
    AddBlock(first + totals.chunk_stride, first, totals.width, axes, call.instruction_set);
  }
}

}  // namespace

void RunMixingFloats(RoutineCall& call, Routine own, Routine in_float32, Routine in_float64) {
  const int32_t common = rowwise::CommonFloatType(call);
  (common == kFloat32 ? in_float32 : (common == kFloat64 ? in_float64 : own))(call);
}

void RunRowFormula(RoutineCall& call, std::span<const rowwise::SweepLoop> loops) {
  const auto schedule = rowwise::ScheduleFor<Schedule>(call, call.attributes(), rowwise::WantedOutputs(call));
  const std::vector<Buffer>& planned = schedule->plan.buffers;
  const ScratchBytes shared(schedule->shared_bytes);
  std::fill_n(shared.data(), schedule->summed_bytes, std::byte{0});
  SmallArray<std::byte*, 2 * kMaxOperands> buffers(planned.size());
  for (size_t index = 0; index < planned.size(); ++index) {
    const Buffer& buffer = planned[index];
    std::byte*& memory = buffers.span()[index] = shared.data() + schedule->shared_offsets[index];
    if (buffer.kind == Buffer::Kind::kInput) memory = call.input(buffer.index).bytes();
    if (buffer.kind == Buffer::Kind::kOutput)
      memory = call.Output(buffer.index, buffer.type, buffer.shape).bytes();
    if (buffer.kind == Buffer::Kind::kScalar)
      memory = reinterpret_cast<std::byte*>(const_cast<uint64_t*>(&buffer.bits));
    if (buffer.kind == Buffer::Kind::kPositions) FillPositions(buffer, memory);
  }

  RowCall shared_call{schedule->plan, loops, buffers.span(), call.attributes(), call.instruction_set()};
  for (const TiledGroup& group : schedule->groups) {
    shared_call.stream = group.bytes >= call.tuning().streaming_min_bytes;
    shared_call.prefetch = group.bytes >= kRowPrefetchMinBytes;
    const Team team = TeamOf(group.bytes, call.tuning(), call.executor());
    const int64_t tasks = group.tasks();
    const bool splits_evenly = tasks % team.threads() == 0 || tasks >= 4 * team.threads();
    if (tasks < team.pieces ||
        (!splits_evenly && ThreadCount(group.bytes / group.tiles, call.tuning(), call.executor()) > 1)) {
      RunTilesTogether(shared_call, group, call.tuning(), call.executor());
    } else {
      team.ForRanges(tasks, [&](int64_t begin, int64_t end) { RunTiles(shared_call, group, begin, end); });
    }
    if (group.chunks > 1) AddUpChunks(shared_call, group);
  }
}

}  // namespace opweave::routines
