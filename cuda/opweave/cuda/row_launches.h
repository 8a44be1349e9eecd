// A row formula's plan as kernel launches. A team of threads takes one row of the batch through every step.
#pragma once

#include <functional>
#include <vector>

#include "opweave/rowwise/plan.h"

namespace opweave::cuda {

inline constexpr int kWarpSize = 32;
/// The most axes of a step, after contiguous ones are merged.
inline constexpr int kMaxStepAxes = 6;

struct DeviceOperand {
  enum class Kind : uint8_t {
    kMemory,
    kLocal,      ///< It lies `offset` bytes into its team's memory.
    kImmediate,  ///< `offset` holds its bits.
    kPosition,   ///< It has no memory: its value is its own offset, in elements.
    kDiscarded,
  };

  std::byte* data;
  int64_t offset;
  int64_t stride[kMaxStepAxes];  ///< In bytes, but for positions.
  Kind kind;
  uint8_t type;
};

/// Its axes are those of the batch, then those that a fold keeps, and then those that the team shares.
struct DeviceStep {
  int64_t length[kMaxStepAxes];
  int64_t kept;
  int64_t shared;
  uint8_t first_kept;
  uint8_t first_shared;
  uint8_t rank;
  bool runs;
  int64_t chunk_stride;  ///< For a step that sums back, the bytes between the totals of its group's chunks.
};

/// A team takes a task: one row or, if the group sums back across rows, one chunk of the rows that share
/// their totals. Those rows are numbered consecutively, and each chunk has totals of its own.
struct DeviceGroup {
  int64_t tasks;
  int team_size;  ///< A thread, a warp or the block.
  std::byte* locals;
  int64_t local_bytes;  ///< Of each team.
  int64_t summed_rows = 1;
  int64_t chunks = 1;
};

/// Fills `steps` and `operands`, which have an entry for each of the program's, and then calls
/// launch(group, blocks, threads). It does so for each of the call's groups. clear(memory, bytes) must queue
/// a write of zeros.
void ForEachRowLaunch(runtime::RoutineCall& call, const runtime::CudaTuning& tuning, int64_t max_blocks,
                      std::span<DeviceStep> steps, std::span<DeviceOperand> operands,
                      const std::function<void(const DeviceGroup&, int64_t blocks, int threads)>& launch,
                      const std::function<void(void* memory, size_t bytes)>& clear);

}  // namespace opweave::cuda
