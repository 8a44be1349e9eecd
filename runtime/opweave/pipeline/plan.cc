#include "opweave/pipeline/plan.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <string>

namespace opweave::runtime {
namespace {

/// Below this, the ragged end of each row costs more than repeating a short operand.
constexpr int64_t kLongRow = 512;

/// What an input reads when it takes no part in a pass.
std::byte* Placeholder(int32_t element_type) {
  static uint64_t zero = 0;
  static std::string empty;
  return element_type == kString ? reinterpret_cast<std::byte*>(&empty) : reinterpret_cast<std::byte*>(&zero);
}

}  // namespace

Plan::Plan(const Pass& pass)
    : loop(pass.loop),
      attributes(pass.attributes),
      input_count(pass.inputs.size()),
      operand_count(input_count + pass.outputs.size()),
      unused(pass.unused),
      in_place(pass.in_place) {
  ReadAxes(pass);
  MergeAxes();

  for (size_t operand = 0; operand < operand_count; ++operand) total_width += width[operand];
  packing_capacity = kPackingBytes >> std::bit_width(static_cast<uint64_t>(total_width - 1));
}

void Plan::ReadAxes(const Pass& pass) {
  rank = pass.shape.size();
  for (size_t axis = 0; axis < rank; ++axis) axes[axis].length = pass.shape[axis];
  for (size_t operand = 0; operand < operand_count; ++operand) {
    const bool is_input = operand < input_count;
    const TensorView& view = is_input ? pass.inputs[operand] : pass.outputs[operand - input_count];
    const bool used = (unused >> operand & 1U) == 0;
    data[operand] = used ? view.bytes() : Placeholder(view.element_type);
    width[operand] = static_cast<int64_t>(ElementSize(view.element_type));
    int64_t strides[kMaxRank];
    const size_t missing = used ? rank - view.rank : rank;
    std::fill_n(strides, missing, 0);
    if (used) ByteStrides(view, strides + missing);
    const bool permuted = is_input && !pass.permutation.empty();
    for (size_t axis = 0; axis < rank; ++axis) {
      axes[axis].stride[operand] = strides[permuted ? pass.permutation[axis] : axis];
    }
  }
}

void Plan::MergeAxes() {
  // Follow the memory order of the first output.
  const size_t lead = input_count + std::countr_one(unused >> input_count);
  const auto outer_first = [lead](const Axis& a, const Axis& b) {
    return std::abs(a.stride[lead]) > std::abs(b.stride[lead]);
  };
  Axis* const end = std::remove_if(axes, axes + rank, [](const Axis& axis) { return axis.length == 1; });
  if (!std::is_sorted(axes, end, outer_first)) std::sort(axes, end, outer_first);

  rank = 0;
  for (const Axis* axis = axes; axis != end; ++axis) {
    bool continues = rank > 0;
    for (size_t operand = 0; continues && operand < operand_count; ++operand) {
      continues = innermost().stride[operand] == axis->stride[operand] * axis->length;
    }
    const int64_t length = axis->length * (continues ? axes[--rank].length : 1);
    axes[rank] = *axis;
    axes[rank++].length = length;
  }

  // Strings cannot be packed; a loop that takes one element at a time gets strided ones as rows of one.
  if (rank == 0 || (loop.step == 1 && !RowsAreContiguous())) {
    axes[rank].length = 1;
    for (size_t operand = 0; operand < operand_count; ++operand) {
      axes[rank].stride[operand] = (unused >> operand & 1U) != 0 ? 0 : width[operand];
    }
    ++rank;
  }
  if (rank == 1) {
    axes[rank++] = axes[0];
    axes[0].length = 1;
  }
}

bool Plan::RowsAreContiguous() const {
  for (size_t operand = 0; operand < operand_count; ++operand) {
    const int64_t stride = innermost().stride[operand];
    if (stride != 0 && stride != width[operand]) return false;
  }
  return true;
}

/// Whether every operand either continues from one row into the next or has the same row throughout.
bool Plan::RowsRepeat() const {
  for (size_t operand = 0; operand < operand_count; ++operand) {
    const int64_t stride = axes[rank - 2].stride[operand];
    if (stride != 0 && stride != innermost().stride[operand] * innermost().length) return false;
  }
  return true;
}

bool Plan::RowsSplitCacheLines() const {
  const int64_t row_bytes = innermost().length * width[input_count];
  return axes[rank - 2].length > 1 && row_bytes < kLongStreamedRowBytes &&
         (reinterpret_cast<intptr_t>(data[input_count]) | row_bytes) % kCacheLine != 0;
}

void Plan::CutIntoBlocks(int64_t limit) {
  for (size_t axis = 0; axis < rank; ++axis) axes[axis].tile = 1;
  const int64_t columns = innermost().length;
  const int64_t rows = axes[rank - 2].length;
  const bool ragged = (columns & (loop.step - 1)) != 0 && rows > 1;
  // Narrow elements make a long row of few steps, of which aligning it wastes one.
  const bool is_short =
      columns < kLongRow ? ragged : columns < 32 * loop.step && 4 * columns <= packing_capacity;
  const bool better_packed = columns < loop.step || (ragged && in_place) ||
                             (is_short && rows * columns >= 8 * std::max(columns, kLongRow) && RowsRepeat());
  direct = RowsAreContiguous() && !better_packed;
  if (direct) {
    TileInnermostAxes(limit, rank - 2);
  } else if (!TileForTranspose()) {
    TileInnermostAxes(packing_capacity, 0);
  }
}

void Plan::CutIntoShares(int64_t elements, int64_t shares) {
  constexpr int64_t kFinerBlocks = 8;
  const int64_t fair = DivideUp(elements, shares);
  CutIntoBlocks(fair);
  if (!direct) return;
  int64_t largest = DivideUp(BlockCount(), shares);
  for (const Axis& axis : std::span(axes, rank)) largest *= axis.tile;
  if (largest > fair + fair / (2 * kFinerBlocks)) CutIntoBlocks(DivideUp(fair, kFinerBlocks));
}

/// Where an input is contiguous along another axis than the output, takes blocks that use whole cache
/// lines of both.
bool Plan::TileForTranspose() {
  Axis& columns = axes[rank - 1];
  if (columns.length < kMaxLoopStep) return false;
  for (size_t operand = 0; operand < input_count; ++operand) {
    if (std::abs(columns.stride[operand]) < kCacheLine) continue;
    for (Axis& axis : std::span(axes, rank - 1)) {
      if (axis.length == 1 || std::abs(axis.stride[operand]) != width[operand]) continue;
      axis.tile = std::min(axis.length, packing_capacity / kMaxLoopStep);
      columns.tile = kMaxLoopStep;
      return true;
    }
  }
  return false;
}

void Plan::TileInnermostAxes(int64_t limit, size_t outermost) {
  int64_t elements = 1;
  for (size_t index = rank; index-- > outermost;) {
    Axis& axis = axes[index];
    if (axis.length * elements <= limit) {
      axis.tile = axis.length;
      elements *= axis.length;
      continue;
    }
    if (!direct) {
      const int64_t room = std::max<int64_t>(limit / elements, 1);
      axis.tile = room >= kMaxLoopStep ? room - room % kMaxLoopStep : room;
    } else {
      axis.tile = DivideUp(axis.length, DivideUp(axis.length, DivideUp(limit, elements)));
      if (index == rank - 1) axis.tile = RoundUp(axis.tile, kMaxLoopStep);
    }
    return;
  }
}

int64_t Plan::DistinctBytes() const {
  int64_t total = 0;
  for (size_t operand = 0; operand < operand_count; ++operand) {
    int64_t bytes = width[operand];
    for (const Axis& axis : std::span(axes, rank)) bytes *= axis.stride[operand] != 0 ? axis.length : 1;
    total += bytes;
  }
  return total;
}

int64_t Plan::BlockCount() const {
  int64_t count = 1;
  for (const Axis& axis : std::span(axes, rank)) {
    if (axis.tile < axis.length) count *= DivideUp(axis.length, axis.tile);
  }
  return count;
}

}  // namespace opweave::runtime
