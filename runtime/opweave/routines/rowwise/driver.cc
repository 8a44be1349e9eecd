#include "opweave/routines/rowwise/driver.h"

#include "opweave/base/convert.h"
#include "opweave/base/routine_call.h"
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

void RunTiles(const RowCall& call, const TiledGroup& group, int64_t begin, int64_t end) {
  Tile tile(group);
  BlockRunner runner(call, group);
  int64_t lengths[kMaxRank];
  for (int64_t index = begin; index < end; ++index) {
    tile.MoveTo(index);
    for (const TiledStep& step : group.steps) {
      if (tile.is_whole() && !step.direct.empty()) {
        runner.RunDirect(tile, step);
        continue;
      }
      const int64_t blocks = tile.Measure(step, lengths);
      for (int64_t block = 0; block < blocks; ++block) runner.Run(tile, step, lengths, block);
      if (step.pieces != 1) tile.FinishFolds(call, step);
    }
  }
}

/// For a few long rows: the threads share the blocks of each step.
void RunTilesTogether(const RowCall& call, const TiledGroup& group, const CpuTuning& tuning,
                      Executor* executor) {
  Tile tile(group);
  int64_t lengths[kMaxRank];
  for (int64_t index = 0; index < group.tiles; ++index) {
    tile.MoveTo(index);
    for (const TiledStep& step : group.steps) {
      const Team team{executor, TaskCount(step.tile_bytes, tuning, executor)};
      team.ForRanges(tile.Measure(step, lengths), [&](int64_t begin, int64_t end) {
        BlockRunner runner(call, group);
        for (int64_t block = begin; block < end; ++block) runner.Run(tile, step, lengths, block);
      });
      if (step.pieces != 1) tile.FinishFolds(call, step);
    }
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
    const Team team{call.executor(), TaskCount(group.bytes, call.tuning(), call.executor())};
    const bool splits_evenly = group.tiles % team.threads() == 0 || group.tiles >= 4 * team.threads();
    if (!splits_evenly && ThreadCount(group.bytes / group.tiles, call.tuning(), call.executor()) > 1) {
      RunTilesTogether(shared_call, group, call.tuning(), call.executor());
    } else {
      team.ForRanges(group.tiles,
                     [&](int64_t begin, int64_t end) { RunTiles(shared_call, group, begin, end); });
    }
  }
}

}  // namespace opweave::routines
