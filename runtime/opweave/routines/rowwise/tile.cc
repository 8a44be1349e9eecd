#include "opweave/routines/rowwise/tile.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "opweave/routines/rowwise/packing.h"
#include "opweave/routines/rowwise/pieces.h"

namespace opweave::routines {

using namespace runtime;

Tile::Tile(const TiledGroup& group) : group_(group), locals_(std::max<int64_t>(group.local_bytes, 1)) {
  std::memset(locals_.data(), 0, group.small_local_bytes);
}

void Tile::MoveTo(int64_t index) {
  is_whole_ = true;
  for (const int64_t axis : group_.order) {
    const int64_t count =
        group_.tile[axis] == group_.batch[axis] ? 1 : DivideUp(group_.batch[axis], group_.tile[axis]);
    start_[axis] = count == 1 ? 0 : index % count * group_.tile[axis];
    if (count != 1) index /= count;
    is_whole_ = is_whole_ && start_[axis] + group_.tile[axis] <= group_.batch[axis];
  }
}

int64_t Tile::Measure(const TiledStep& step, int64_t* lengths) const {
  int64_t blocks = 1;
  for (const auto& [length, block, batch, is_folded] : step.axes) {
    *lengths = batch == rowwise::kNowhere ? length : std::min(length, group_.batch[batch] - start_[batch]);
    if (*lengths > block || *lengths == 0) blocks *= DivideUp(*lengths, block);
    ++lengths;
  }
  return blocks;
}

std::byte* Tile::AddressOf(const RowCall& call, const Port& port) const {
  if (port.is_local) return locals_.data() + port.offset;
  int64_t offset = port.offset;
  for (size_t axis = 0; axis < port.batch_strides.size(); ++axis)
    offset += start_[axis] * port.batch_strides[axis];
  return call.buffers[port.buffer] + offset;
}

void Tile::FinishFolds(const RowCall& call, const TiledStep& step) const {
  int64_t lengths[kMaxRank];
  Measure(step, lengths);
  const rowwise::Sweep& sweep = call.plan.program->sweeps[step.sweep];
  for (size_t fold = 0; fold < step.final_totals.size(); ++fold) {
    const Port& pieces = step.ports[sweep.first_fold() + fold];
    const Port& totals = step.final_totals[fold];
    CopyAxis axes[kMaxRank];
    size_t rank = 0;
    for (size_t axis = 0; axis < step.axes.size(); ++axis) {
      if (!step.axes[axis].is_folded)
        axes[rank++] = {lengths[axis], pieces.strides[axis], totals.strides[axis]};
    }
    std::byte* const first = AddressOf(call, pieces);
    FoldPieces(sweep.folds[fold], call.plan.buffers[totals.buffer].type, first, step.pieces,
               pieces.piece_stride / pieces.width);
    StridedCopy(first, AddressOf(call, totals), totals.width, {axes, rank});
  }
}

void Tile::SumBack(const RowCall& call, const TiledStep& step, int64_t chunk) const {
  int64_t lengths[kMaxRank];
  Measure(step, lengths);
  const Port& terms = step.ports[0];
  const Port& totals = step.ports[1];
  CopyAxis axes[kMaxRank];
  size_t rank = 0;
  for (size_t axis = 0; axis < step.axes.size(); ++axis) {
    if (lengths[axis] != 1) axes[rank++] = {lengths[axis], terms.strides[axis], totals.strides[axis]};
  }
  AddBlock(AddressOf(call, terms), AddressOf(call, totals) + chunk * totals.chunk_stride, totals.width,
           {axes, rank}, call.instruction_set);
}

BlockRunner::BlockRunner(const RowCall& call, const TiledGroup& group)
    : call_(call), slots_(group.slot_bytes), memos_(group.memos) {
  std::ranges::fill(memos_.span(), nullptr);
}

BlockRunner::~BlockRunner() {
  // Stores that bypass the cache need a full fence before another thread may read them.
#ifdef __x86_64__
  if (call_.stream) __builtin_ia32_sfence();
#endif
}

/// Only stores of whole cache lines can bypass the cache.
void BlockRunner::ChooseStores(const Port& port, rowwise::SweepOperand& operand) const {
  operand.width = port.role != Port::Role::kDiscarded ? static_cast<uint8_t>(port.slot_width) : 0;
  if (!call_.stream || !port.is_output) return;
  operand.stream = (std::bit_cast<intptr_t>(operand.data) | operand.row_stride) % kCacheLine == 0;
  if (operand.stream) operand.ahead = 0;
}

void BlockRunner::RunDirect(const Tile& tile, const TiledStep& step) {
  SmallArray<rowwise::SweepOperand, kFewPorts> operands(step.ports.size());
  for (size_t index = 0; index < step.ports.size(); ++index) {
    const Port& port = step.ports[index];
    rowwise::SweepOperand& operand = operands.span()[index] = step.direct[index];
    operand.data =
        port.role == Port::Role::kDiscarded ? slots_.data() + port.slot : tile.AddressOf(call_, port);
    ChooseStores(port, operand);
  }
  call_.loops[step.sweep]({.operands = operands.span().data(),
                           .attributes = call_.attributes,
                           .rows = step.direct_rows,
                           .columns = step.direct_columns,
                           .first_place = 0,
                           .ways = step.ways,
                           .folds_down = step.folds_down,
                           .prefetch = call_.prefetch});
}

void BlockRunner::Run(const Tile& tile, const TiledStep& step, const int64_t* lengths, int64_t block) {
  const size_t rank = step.axes.size();
  int64_t start[kMaxRank];
  int64_t extents[kMaxRank];
  const bool is_first = block == 0;
  bool is_whole = true;
  int64_t piece = 0;
  int64_t pieces_within = 1;
  int64_t first_place = 0;
  int64_t places_within = 1;
  for (size_t axis = rank; axis-- > 0;) {
    const TiledStep::Axis& along = step.axes[axis];
    start[axis] = 0;
    if (block != 0) {
      const int64_t count = DivideUp(lengths[axis], along.block);
      start[axis] = block % count * along.block;
      if (along.is_folded) piece += block % count * std::exchange(pieces_within, pieces_within * count);
      if (along.is_folded)
        first_place += start[axis] * std::exchange(places_within, places_within * lengths[axis]);
      block /= count;
    }
    extents[axis] = std::min(along.block, lengths[axis] - start[axis]);
    is_whole = is_whole && extents[axis] == along.block;
  }

  struct Placed {
    std::byte* address;
    PortLayout layout;
  };
  SmallArray<Placed, kFewPorts> placed(step.ports.size());
  SmallArray<rowwise::SweepOperand, kFewPorts> operands(step.ports.size());
  bool unpacks = false;
  for (size_t index = 0; index < step.ports.size(); ++index) {
    const Port& port = step.ports[index];
    const PortLayout layout = is_whole ? step.whole_block[index] : step.LayoutOf(port, extents);
    if (port.role == Port::Role::kDiscarded) {
      operands.span()[index] = {slots_.data() + port.slot, 0, 0, false, false};
      continue;
    }
    std::byte* address = tile.AddressOf(call_, port) + piece * port.piece_stride;
    for (size_t axis = 0; !is_first && axis < rank; ++axis) address += start[axis] * port.strides[axis];
    placed.span()[index] = {address, layout};
    if (!layout.is_packed) {
      operands.span()[index] = {address, layout.row_stride, layout.is_held ? 0 : port.ahead, layout.is_held,
                                false};
      ChooseStores(port, operands.span()[index]);
      continue;
    }
    operands.span()[index] = {slots_.data() + port.slot,
                              layout.row_stride,
                              0,
                              layout.is_held,
                              false,
                              static_cast<uint8_t>(port.slot_width)};
    unpacks = unpacks || port.role != Port::Role::kRead;
    const bool is_there = port.memo >= 0 &&
                          std::exchange(memos_.span()[port.memo], is_whole ? address : nullptr) == address &&
                          is_whole;
    if (port.role == Port::Role::kRead && !is_there) Pack(step, port, layout, extents, address);
  }

  const Dims lengths_here(extents, rank);
  call_.loops[step.sweep]({.operands = operands.span().data(),
                           .attributes = call_.attributes,
                           .rows = ElementCount(lengths_here.first(step.first_column)),
                           .columns = ElementCount(lengths_here.subspan(step.first_column)),
                           .first_place = first_place,
                           .ways = step.ways,
                           .folds_down = step.folds_down,
                           .prefetch = call_.prefetch});

  for (size_t index = 0; unpacks && index < step.ports.size(); ++index) {
    const Port& port = step.ports[index];
    if ((port.role == Port::Role::kStored || port.role == Port::Role::kFolded) &&
        placed.span()[index].layout.is_packed)
      Pack(step, port, placed.span()[index].layout, extents, placed.span()[index].address);
  }
}

/// Into the slot for a port that is read, and out of it for any other.
void BlockRunner::Pack(const TiledStep& step, const Port& port, PortLayout layout, const int64_t* extents,
                       std::byte* place) {
  const bool is_read = port.role == Port::Role::kRead;
  // With one column, interleaved ports are broadcast or short, and each is packed alone.
  const int64_t together = step.axes.empty() || extents[step.axes.size() - 1] == 1 ? 1 : port.interleaved;
  if (together == 0) return;
  CopyAxis axes[kMaxRank + 1];
  size_t rank = 0;
  const auto add = [&](int64_t length, int64_t in_place, int64_t in_slot) {
    if (length > 1)
      axes[rank++] = is_read ? CopyAxis{length, in_place, in_slot} : CopyAxis{length, in_slot, in_place};
  };
  add(together, port.width, port.slot_bytes);
  int64_t row_bytes = port.slot_width;
  for (size_t axis = step.axes.size(); !layout.is_held && axis-- > step.first_column;) {
    if (port.role == Port::Role::kFolded && step.axes[axis].is_folded) continue;
    add(extents[axis], port.strides[axis], std::exchange(row_bytes, row_bytes * extents[axis]));
  }
  int64_t bytes = layout.is_one_row ? step.pitch * port.slot_width : layout.row_stride;
  for (size_t axis = step.first_column; !layout.is_one_row && axis-- > 0;)
    add(extents[axis], port.strides[axis], std::exchange(bytes, bytes * extents[axis]));

  std::byte* const slot = slots_.data() + port.slot;
  // Whatever lies past the end of a short run is computed too, and must not be a slow subnormal.
  if (is_read && !layout.is_held && row_bytes < rowwise::kSweepLanes * port.slot_width)
    std::memset(slot, 0, bytes + (together - 1) * port.slot_bytes);
  if (!port.converts)
    return CopyBlock(is_read ? place : slot, is_read ? slot : place, port.width, {axes, rank},
                     call_.instruction_set);
  const rowwise::Buffer& buffer = call_.plan.buffers[port.buffer];
  is_read ? ConvertBlock(place, buffer.type, slot, buffer.loop_type, {axes, rank}, call_.instruction_set)
          : ConvertBlock(slot, buffer.loop_type, place, buffer.type, {axes, rank}, call_.instruction_set);
}

}  // namespace opweave::routines
