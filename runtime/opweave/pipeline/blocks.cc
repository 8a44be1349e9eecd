#include "opweave/pipeline/blocks.h"

#include <algorithm>
#include <cstring>

#include "opweave/base/strided_copy.h"
#include "opweave/pipeline/alignment.h"
#include "opweave/pipeline/buffered_stream.h"

namespace opweave::runtime {
namespace {

/// Walks consecutive blocks of a plan on one thread.
class BlockWalker {
 public:
  BlockWalker(const Plan& plan, int64_t first_block) : plan_(plan) {
    for (size_t axis = plan.rank; axis-- > 0;) {
      const Plan::Axis& along = plan.axes[axis];
      start_[axis] = 0;
      if (first_block == 0) continue;
      const int64_t blocks = DivideUp(along.length, along.tile);
      start_[axis] = first_block % blocks * along.tile;
      first_block /= blocks;
    }
    std::fill_n(packed_from_, plan.operand_count, nullptr);
  }

  void Run(int64_t block_count) {
    for (; block_count > 0; --block_count, Advance()) {
      Locate();
      if (plan_.direct) {
        RunDirect();
        continue;
      }
      const int64_t further = RunPacked(block_count) - 1;
      start_[plan_.rank - 2] += further * plan_.axes[plan_.rank - 2].tile;
      block_count -= further;
    }
  }

 private:
  enum class Layout { kDense, kHeld, kScattered };

  void Advance() {
    for (size_t axis = plan_.rank; axis-- > 0;) {
      start_[axis] += plan_.axes[axis].tile;
      if (start_[axis] < plan_.axes[axis].length) return;
      start_[axis] = 0;
    }
  }

  void Locate() {
    for (size_t axis = 0; axis < plan_.rank; ++axis) {
      extent_[axis] = std::min(plan_.axes[axis].tile, plan_.axes[axis].length - start_[axis]);
    }
    for (size_t operand = 0; operand < plan_.operand_count; ++operand) {
      int64_t offset = 0;
      for (size_t axis = 0; axis < plan_.rank; ++axis)
        offset += start_[axis] * plan_.axes[axis].stride[operand];
      origin_[operand] = plan_.data[operand] + offset;
    }
  }

  void RunDirect() {
    const Plan::Axis& inner = plan_.innermost();
    int64_t& columns = extent_[plan_.rank - 1];
    const int64_t rest = plan_.in_place || columns < plan_.loop.step ? columns & (plan_.loop.step - 1) : 0;
    LoopCall call;
    call.rows = extent_[plan_.rank - 2];
    call.columns = columns - rest;
    call.held = 0;
    call.stream = plan_.stream && !plan_.RowsSplitCacheLines();
    for (size_t operand = 0; operand < plan_.operand_count; ++operand) {
      call.data[operand] = origin_[operand];
      call.row_stride[operand] = plan_.axes[plan_.rank - 2].stride[operand];
      if (inner.stride[operand] == 0) call.held |= 1U << operand;
    }
    if (call.columns > 0) Call(call);
    if (rest == 0) return;
    // The plan leaves such a rest only in blocks of one row.
    for (size_t operand = 0; operand < plan_.operand_count; ++operand) {
      origin_[operand] += call.columns * inner.stride[operand];
    }
    columns = rest;
    RunPacked(1);
  }

  /// Runs this block, and with it those below that need no further packing. Returns how many blocks it ran.
  int64_t RunPacked(int64_t most_blocks) {
    const Plan::Axis& down = plan_.axes[plan_.rank - 2];
    const int64_t count = ElementCount({extent_, plan_.rank});
    const bool too_short = count < plan_.loop.step;
    const bool would_reread = plan_.in_place && (count & (plan_.loop.step - 1)) != 0;
    LoopCall call;
    call.rows = most_blocks > 1 && extent_[plan_.rank - 1] == plan_.innermost().length
                    ? std::clamp<int64_t>((down.length - start_[plan_.rank - 2]) / down.tile, 1, most_blocks)
                    : 1;
    call.columns = std::max(count, plan_.loop.step);
    call.held = 0;
    // Packed blocks are short, and share cache lines.
    call.stream = false;
    uint32_t to_unpack = 0;
    std::byte* buffer = buffers_;
    for (size_t operand = 0; operand < plan_.operand_count; ++operand) {
      const bool is_input = operand < plan_.input_count;
      const Layout layout = LayoutOf(operand);
      call.data[operand] = origin_[operand];
      call.row_stride[operand] = down.stride[operand] * down.tile;
      if ((plan_.unused >> operand & 1U) != 0 || (is_input && layout == Layout::kHeld)) {
        call.held |= 1U << operand;
      } else if (layout != Layout::kDense || too_short || (would_reread && !is_input)) {
        call.data[operand] = buffer;
        if (!is_input || down.stride[operand] != 0) call.rows = 1;
        if (is_input) {
          if (down.stride[operand] == 0) call.data[operand] += ShiftToMatchOutput(operand);
          Pack(operand, call.data[operand], count);
        } else {
          to_unpack |= 1U << operand;
        }
      }
      buffer += plan_.packing_capacity * plan_.width[operand] + kCacheLine;
    }
    Call(call);
    for (size_t operand = plan_.input_count; operand < plan_.operand_count; ++operand) {
      if ((to_unpack >> operand & 1U) != 0) Copy(operand, call.data[operand], /*to_buffer=*/false);
    }
    return call.rows;
  }

  /// How far into a cache line a repeated row starts, so that a loop can align it along with the output.
  size_t ShiftToMatchOutput(size_t operand) const {
    const size_t output = plan_.input_count;
    if (plan_.width[operand] != plan_.width[output]) return 0;
    return reinterpret_cast<uintptr_t>(plan_.data[output]) % kCacheLine;
  }

  void Call(LoopCall& call) const {
    call.attributes = plan_.attributes;
    call.prefetch = plan_.prefetch;
    // Streaming stores need an aligned output.
    call.align_to = plan_.in_place ? -1
                                   : OperandToAlign(call, std::span(plan_.width, plan_.operand_count),
                                                    call.stream ? plan_.input_count : 0);
    if (plan_.stream && !call.stream && CanStreamThroughBuffer(plan_, call))
      return StreamThroughBuffer(plan_, call);
    plan_.loop.run(call);
  }

  Layout LayoutOf(size_t operand) const {
    bool dense = true;
    bool held = true;
    int64_t expected = plan_.width[operand];
    for (size_t axis = plan_.rank; axis-- > 0;) {
      if (extent_[axis] == 1) continue;
      dense = dense && plan_.axes[axis].stride[operand] == expected;
      held = held && plan_.axes[axis].stride[operand] == 0;
      expected *= extent_[axis];
    }
    if (held) return Layout::kHeld;
    return dense ? Layout::kDense : Layout::kScattered;
  }

  /// Fills an input's buffer, unless it still holds this block: a repeated row is packed only once.
  void Pack(size_t operand, std::byte* buffer, int64_t count) {
    const int64_t columns = extent_[plan_.rank - 1];
    // Only the innermost axis and one other are ever cut short, so these two lengths identify the extents.
    const bool reusable = packed_from_[operand] == origin_[operand] && packed_columns_[operand] == columns &&
                          packed_count_[operand] >= count;
    if (reusable) return;
    // Whatever lies past the end of a short block is computed too, and must not be a slow subnormal.
    if (count < plan_.loop.step) std::memset(buffer, 0, plan_.loop.step * plan_.width[operand]);
    Copy(operand, buffer, /*to_buffer=*/true);
    packed_from_[operand] = origin_[operand];
    packed_columns_[operand] = columns;
    packed_count_[operand] = count;
  }

  void Copy(size_t operand, std::byte* buffer, bool to_buffer) const {
    CopyAxis axes[kMaxRank + 1];
    CopyAxis* const end = axes + plan_.rank;
    CopyAxis* first = end;
    int64_t packed = plan_.width[operand];
    for (size_t axis = plan_.rank; axis-- > 0;) {
      if (extent_[axis] == 1) continue;
      const int64_t stride = plan_.axes[axis].stride[operand];
      const CopyAxis next =
          to_buffer ? CopyAxis{extent_[axis], stride, packed} : CopyAxis{extent_[axis], packed, stride};
      packed *= extent_[axis];
      if (first != end && next.source_stride == first->source_stride * first->length &&
          next.target_stride == first->target_stride * first->length) {
        first->length *= next.length;
      } else {
        *--first = next;
      }
    }
    StridedCopy(to_buffer ? origin_[operand] : buffer, to_buffer ? buffer : origin_[operand],
                plan_.width[operand], {first, end});
  }

  const Plan& plan_;
  int64_t start_[kMaxRank + 1];
  int64_t extent_[kMaxRank + 1];
  std::byte* origin_[kMaxOperands];
  const std::byte* packed_from_[kMaxOperands];
  int64_t packed_columns_[kMaxOperands];
  int64_t packed_count_[kMaxOperands];
  alignas(kCacheLine) std::byte buffers_[kPackingBytes + kMaxOperands * kCacheLine];
};

/// On AMD's processors prefetching slows a loop down: by up to a third from the last-level cache, and by a
/// sixth from memory.
bool PrefetchingPays() {
#ifdef __x86_64__
  return !__builtin_cpu_is("amd");
#else
  return true;
#endif
}

}  // namespace

void RunPass(const Pass& pass, const CpuTuning& tuning, Executor* executor) {
  Plan plan(pass);
  const int64_t elements = ElementCount(pass.shape);
  const int64_t bytes = elements * plan.total_width;
  // A small call is below both thresholds however it is counted.
  const bool is_small = bytes < std::min(kPrefetchMinBytes, tuning.streaming_min_bytes);
  const int64_t distinct_bytes = is_small ? bytes : plan.DistinctBytes();
  plan.prefetch = distinct_bytes >= kPrefetchMinBytes && PrefetchingPays();
  // In place, the lines to be written are in the cache already.
  plan.stream = distinct_bytes >= tuning.streaming_min_bytes && !pass.in_place;

  const Team team = TeamOf(bytes, tuning, executor);
  const int64_t shares = team.shares();
  if (shares == 1) {
    plan.CutIntoBlocks(elements);
    BlockWalker(plan, 0).Run(plan.BlockCount());
    return;
  }

  plan.CutIntoShares(elements, shares);
  team.ForRanges(plan.BlockCount(), [&plan](int64_t begin, int64_t end) {
    // The plan is in the caller's cache. Asking for all of it at once lets the misses overlap.
    for (size_t line = 0; line < offsetof(Plan, axes) + 2 * sizeof(Plan::Axis); line += 64) {
      __builtin_prefetch(reinterpret_cast<const std::byte*>(&plan) + line);
    }
    BlockWalker(plan, begin).Run(end - begin);
  });
}

}  // namespace opweave::runtime
