#include "opweave/routines/movement.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "opweave/base/error.h"
#include "opweave/microkernels/movement.h"

namespace opweave::routines {

using namespace runtime;

namespace {

using microkernels::kScatterBlock;
using microkernels::ScatterUpdate;

constexpr int64_t kSkipped = -1;
constexpr int64_t kUpdatesBetweenStops = 1 << 16;

int64_t TargetOf(Dims row, int64_t update, Dims shape, const ops::ScatterOptions& options) {
  if (options.is_masked && std::find(row.begin(), row.end(), options.masked_value) != row.end())
    return kSkipped;
  int64_t target = 0;
  for (size_t axis = 0; axis < row.size(); ++axis) {
    const int64_t index = row[axis];
    if (index < -shape[axis] || index >= shape[axis]) {
      Fail("index ", index, " in row ", update, " of indices is outside axis ", axis, " of shape ",
           ShapeText(shape));
    }
    target = target * shape[axis] + (index < 0 ? index + shape[axis] : index);
  }
  return target;
}

/// A scatter's updates, grouped by the block of the output that they land in, and in index order within each.
/// Threads can then take whole blocks, and results do not depend on how many there are. A block is a power of
/// two of slices, with at most kScatterBlock elements unless one slice has more.
class ScatterOrder {
 public:
  ScatterOrder(const ops::Context& context, const ops::ScatterLayout& layout,
               const ops::ScatterOptions& options, const int64_t* indices, Dims shape)
      : shift_(std::bit_width(
            static_cast<uint64_t>(kScatterBlock / std::max<int64_t>(layout.slice_length, 1) / 2))),
        blocks_(layout.slice_length == 0 ? 0 : (layout.slices + slices_per_block() - 1) >> shift_),
        // With no index in a row, an empty output could have any number of updates, and none needs checking.
        count_(blocks_ == 0 && layout.depth == 0 ? 0 : layout.updates),
        starts_(context.Scratch<int64_t>(blocks_ + 2)),
        updates_(context.Scratch<ScatterUpdate>(count_)) {
    const int shift = shift_;
    const int64_t count = count_;
    const bool is_empty = blocks_ == 0;
    // A counting sort. Counting two places up leaves each block's start in its own place at the end.
    const std::span<int64_t> starts(starts_.data(), blocks_ + 2);
    std::ranges::fill(starts, 0);
    const auto targets = context.Scratch<int64_t>(count);
    for (int64_t update = 0; update < count; ++update) {
      if (update % kUpdatesBetweenStops == 0) context.CheckStop();
      const int64_t target =
          TargetOf({indices + update * layout.depth, layout.depth}, update, shape, options);
      targets[update] = is_empty ? kSkipped : target;
      if (targets[update] != kSkipped) ++starts[(target >> shift) + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (int64_t update = 0; update < count; ++update) {
      if (update % kUpdatesBetweenStops == 0) context.CheckStop();
      const int64_t target = targets[update];
      if (target != kSkipped) updates_[starts[(target >> shift) + 1]++] = {update, target};
    }
  }

  int64_t slices_per_block() const { return int64_t{1} << shift_; }
  int64_t block_count() const { return blocks_; }

  std::span<const ScatterUpdate> UpdatesOf(int64_t block) const {
    return {updates_.data() + starts_[block], updates_.data() + starts_[block + 1]};
  }

 private:
  int shift_;
  int64_t blocks_;
  int64_t count_;
  ops::Context::Memory<int64_t> starts_;
  ops::Context::Memory<ScatterUpdate> updates_;
};

/// Estimated bytes read and written, compared with the parallel and streaming thresholds.
int64_t BytesMoved(const TensorView& source, const TensorView& y) {
  return y.size() * static_cast<int64_t>(ElementSize(source.element_type) + ElementSize(y.element_type));
}

}  // namespace

void ScatterIntoZeros(const ops::Context& context, const ops::ScatterOptions& options,
                      const TensorView& indices, const TensorView& updates, const TensorView& y) {
  const auto& kernels = microkernels::MovementFor(y.element_type, context.instruction_set());
  const auto scatter = kernels.scatter[static_cast<size_t>(options.reduction)];
  const ops::ScatterLayout layout(indices.shape(), y.shape());
  const ScatterOrder order(context, layout, options, indices.as<int64_t>(), y.shape());
  const int64_t bytes = BytesMoved(updates, y);
  const bool stream = context.Streams(bytes);
  // A slice that is longer than a block is cut into pieces.
  const int64_t pieces = DivideUp(layout.slice_length, kScatterBlock);
  context.TeamForBytes(bytes).ForRanges(order.block_count() * pieces, [&](int64_t begin, int64_t end) {
    // Blocks without updates are cleared together, since one long run is quicker than many short ones.
    int64_t zeros_end = 0;
    int64_t zeros = 0;
    const auto clear = [&] {
      if (zeros > 0) kernels.clear(y.data, zeros_end - zeros, zeros_end, stream);
      zeros = 0;
    };
    for (int64_t index = begin; index < end; ++index) {
      const int64_t block = index / pieces;
      const int64_t first_slice = block * order.slices_per_block();
      const int64_t slices = std::min(order.slices_per_block(), layout.slices - first_slice);
      const int64_t left = index % pieces * kScatterBlock;
      const int64_t width = std::min(kScatterBlock, layout.slice_length - left);
      if (order.UpdatesOf(block).empty()) {
        zeros += slices * width;
        zeros_end = first_slice * layout.slice_length + left + slices * width;
      } else {
        clear();
        scatter({updates.data, y.data, layout.slice_length, first_slice, slices, left, width, stream},
                order.UpdatesOf(block));
      }
    }
    clear();
    if (stream) kernels.flush();
  });
}

void TransposeCast(const ops::Context& context, const TensorView& x, const TensorView& y) {
  const auto transpose =
      microkernels::TransposeCastFor(x.element_type, y.element_type, context.instruction_set());
  const int64_t rows = x.dims[0];
  const int64_t columns = x.dims[1];
  const int64_t tiles =
      DivideUp(rows, microkernels::kTransposeTileSide) * DivideUp(columns, microkernels::kTransposeTileSide);
  context.TeamForBytes(BytesMoved(x, y)).ForRanges(tiles, [&](int64_t begin, int64_t end) {
    transpose(x.data, y.data, rows, columns, begin, end);
  });
}

void FillTriangles(const ops::Context& context, const TensorView& values, const TensorView& y) {
  const auto& kernels = microkernels::MovementFor(y.element_type, context.instruction_set());
  const int64_t bytes = BytesMoved(values, y);
  const bool stream = context.Streams(bytes);
  // Shares are ranges of elements, so that any proportions divide evenly.
  context.TeamForBytes(bytes).ForRanges(y.size(), [&](int64_t begin, int64_t end) {
    kernels.triangles(values.data, y.data, y.dims[0], y.dims[1], begin, end, stream);
    if (stream) kernels.flush();
  });
}

}  // namespace opweave::routines
