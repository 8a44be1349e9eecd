#include "opweave/routines/rowwise/schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "opweave/routines/rowwise/blocking.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using rowwise::Buffer;
using rowwise::kNowhere;
using rowwise::kSweepLanes;

/// The distance between neighbours if some axes of a port act as one.
std::optional<int64_t> StrideAsOneAxis(const TiledStep& step, const Port& port, const int64_t* extents,
                                       size_t begin, size_t end) {
  int64_t stride = 0;
  int64_t count = 1;
  for (size_t axis = end; axis-- > begin;) {
    if (extents[axis] == 1 || (port.role == Port::Role::kFolded && step.axes[axis].is_folded)) continue;
    if (count == 1) stride = port.strides[axis];
    if (port.strides[axis] != stride * count) return std::nullopt;
    count *= extents[axis];
  }
  return stride;
}

int64_t WidthOf(const Buffer& buffer) { return static_cast<int64_t>(ElementSize(buffer.type)); }

/// Sets memory aside, with room for a short run after it.
int64_t Reserve(int64_t& total, int64_t elements, int64_t width) {
  return std::exchange(total, total + RoundUp((elements + kSweepLanes) * width, 64));
}

int64_t BytesOfChunk(const Buffer& totals) {
  return RoundUp(ElementCount(totals.shape) * WidthOf(totals), 64);
}

class GroupTiler {
 public:
  GroupTiler(const rowwise::Plan& plan, const rowwise::Group& group, const ops::Inputs& inputs)
      : plan_(plan), group_(group), strides_(plan.buffers.size()), offsets_(plan.buffers.size()) {
    for (size_t index = 0; index < strides_.size(); ++index) {
      const Buffer& buffer = plan.buffers[index];
      const TensorView dense{nullptr,     buffer.shape.data(),
                             nullptr,     static_cast<uint32_t>(buffer.shape.size()),
                             buffer.type, Device::kCpu};
      strides_[index].resize(buffer.shape.size());
      ByteStrides(buffer.kind == Buffer::Kind::kInput ? inputs[buffer.index] : dense, strides_[index].data());
    }
  }

  TiledGroup Tile() && {
    const bool is_crosswise =
        std::ranges::any_of(group_.steps, [this](const auto& step) { return ReadsCrosswise(step); });
    const auto [tile, is_transposed] = ChooseTile(group_, is_crosswise);
    tiled_ = {group_.batch, tile};
    CountTiles();
    PlaceLocals(is_transposed);
    for (const rowwise::Step& planned : group_.steps) {
      TiledStep& step = tiled_.steps.emplace_back(StepOf(planned));
      if (step.sums_back) {
        const Buffer& totals = plan_.buffers[step.ports[1].buffer];
        if (planned.SumsAcrossRows()) step.ports[1].chunk_stride = BytesOfChunk(totals);
        continue;
      }
      ChooseBlocks(step, planned, plan_.program->sweeps[planned.sweep], is_transposed, is_crosswise);
      if (step.pieces != 1) PlacePieces(step);
      PlaceSlots(step);
      CountBytes(step);
      PrepareDirectCall(step);
    }
    return std::move(tiled_);
  }

 private:
  /// Chunks let threads share a sum, but each has totals to clear and to add up: a square root balances that.
  void CountTiles() {
    constexpr int64_t kEnoughTasks = 64;
    for (const bool is_summed : {true, false}) {
      for (size_t axis = group_.batch.size(); axis-- > 0;) {
        if (group_.IsSummed(axis) != is_summed) continue;
        tiled_.order.push_back(static_cast<int64_t>(axis));
        tiled_.tiles *= DivideUp(group_.batch[axis], tiled_.tile[axis]);
      }
      if (is_summed) tiled_.summed_tiles = tiled_.tiles;
    }
    const auto affordable = static_cast<int64_t>(std::sqrt(group_.ElementsPerTotal()));
    const int64_t useful = DivideUp(kEnoughTasks, tiled_.tiles / tiled_.summed_tiles);
    tiled_.chunks =
        static_cast<int64_t>(std::bit_floor<uint64_t>(std::min({affordable, useful, tiled_.summed_tiles})));
  }

  bool ReadsCrosswise(const rowwise::Step& step) const {
    // A fold along the lanes, with a few columns after it.
    if (std::ranges::any_of(step.axes, &rowwise::Step::Axis::is_folded) && !step.axes.back().is_folded &&
        step.axes.back().length > 1 && !FoldsDown(step))
      return true;
    return std::ranges::any_of(step.operands, [&](const rowwise::Operand& operand) {
      const Shape strides = rowwise::Walk(operand, strides_[operand.buffer]).strides;
      const int64_t width = WidthOf(plan_.buffers[operand.buffer]);
      return plan_.buffers[operand.buffer].kind == Buffer::Kind::kInput && !strides.empty() &&
             std::abs(strides.back()) > width && std::ranges::count(strides, width) != 0;
    });
  }

  void PlaceLocals(bool is_transposed) {
    constexpr int64_t kSmall = 256;
    std::vector<std::pair<int64_t, size_t>> by_size;
    for (const rowwise::Step& step : group_.steps) {
      for (const rowwise::Operand& operand : step.operands) {
        const Buffer& buffer = plan_.buffers[operand.buffer];
        if (buffer.kind != Buffer::Kind::kLocal) continue;
        int64_t elements = 1;
        for (const bool is_first_round : {true, false}) {
          for (size_t axis = buffer.shape.size(); axis-- > 0;) {
            const int32_t batch = buffer.batch[axis];
            if (is_first_round != (!is_transposed || batch != kNowhere)) continue;
            strides_[operand.buffer][axis] = elements * WidthOf(buffer);
            elements *= batch != kNowhere ? tiled_.tile[batch] : buffer.shape[axis];
          }
        }
        by_size.emplace_back(elements, operand.buffer);
      }
    }
    std::ranges::sort(by_size);
    by_size.erase(std::unique(by_size.begin(), by_size.end()), by_size.end());
    for (const auto& [elements, buffer] : by_size) {
      offsets_[buffer] = Reserve(tiled_.local_bytes, elements, WidthOf(plan_.buffers[buffer]));
      if (elements <= kSmall) tiled_.small_local_bytes = tiled_.local_bytes;
    }
  }

  TiledStep StepOf(const rowwise::Step& planned) const {
    const rowwise::Sweep& sweep = plan_.program->sweeps[planned.sweep];
    TiledStep step{planned.sweep, sweep.sums_back, {}};
    for (const auto& [length, is_folded, batch, is_summed] : planned.axes)
      step.axes.push_back({batch != kNowhere ? tiled_.tile[batch] : length, 1, batch, is_folded});
    for (const rowwise::Operand& operand : planned.operands) {
      const Buffer& buffer = plan_.buffers[operand.buffer];
      const size_t position = step.ports.size();
      Port::Role role = position < sweep.first_fold() ? Port::Role::kStored : Port::Role::kFolded;
      if (position < sweep.reads) role = Port::Role::kRead;
      if (buffer.kind == Buffer::Kind::kDiscarded) role = Port::Role::kDiscarded;
      const rowwise::Walk walk(operand, strides_[operand.buffer]);
      Port& port = step.ports.emplace_back(Port{role, operand.buffer, buffer.kind == Buffer::Kind::kLocal,
                                                WidthOf(buffer), offsets_[operand.buffer] + walk.offset,
                                                walk.strides});
      port.converts = buffer.loop_type != buffer.type;
      port.repeats = buffer.kind == Buffer::Kind::kScalar &&
                     plan_.program->terms[operand.term].kind == rowwise::TermKind::kInput;
      port.slot_width = static_cast<int64_t>(ElementSize(buffer.loop_type));
      port.is_output = buffer.kind == Buffer::Kind::kOutput;
      // A whole temporary ends in spare room. One that is written in parts has neighbours to spoil.
      const bool is_whole = plan_.program->terms[operand.term].kind == rowwise::TermKind::kTemporary;
      port.has_room = port.is_local && (role == Port::Role::kRead || is_whole);
      if (port.is_local) continue;
      port.batch_strides.resize(group_.batch.size());
      for (size_t axis = 0; axis < planned.axes.size(); ++axis) {
        if (planned.axes[axis].batch != kNowhere)
          port.batch_strides[planned.axes[axis].batch] = walk.strides[axis];
      }
    }
    return step;
  }

  void PlacePieces(TiledStep& step) {
    for (Port& port : step.ports) {
      if (port.role != Port::Role::kFolded) continue;
      step.final_totals.push_back(port);
      int64_t elements = 1;
      for (size_t axis = step.axes.size(); axis-- > 0;) {
        if (!step.axes[axis].is_folded)
          port.strides[axis] = std::exchange(elements, elements * step.axes[axis].length) * port.width;
      }
      port.is_local = true;
      port.has_room = false;
      port.batch_strides.clear();
      port.piece_stride = elements * port.width;
      port.offset = Reserve(tiled_.local_bytes, elements * std::max<int64_t>(step.pieces, 1), port.width);
    }
  }

  /// The ports whose elements lie between those of `first`, with it, in order; or it alone.
  static std::vector<Port*> InterleavedWith(TiledStep& step, Port& first) {
    constexpr int64_t kMostInterleaved = 4;
    const int64_t count = first.strides.empty() ? 0 : first.strides.back() / first.width;
    std::vector<Port*> found = {&first};
    while (std::ssize(found) < count && count <= kMostInterleaved && first.role != Port::Role::kDiscarded &&
           !first.converts) {
      const auto next = std::ranges::find_if(step.ports, [&](const Port& port) {
        return port.role == first.role && port.buffer == first.buffer && port.strides == first.strides &&
               port.batch_strides == first.batch_strides &&
               port.offset == found.back()->offset + first.width && port.slot_bytes == 0;
      });
      if (next == step.ports.end()) return {&first};
      found.push_back(&*next);
    }
    return found;
  }

  void PlaceSlots(TiledStep& step) {
    Shape block;
    for (const TiledStep::Axis& axis : step.axes) block.push_back(axis.block);
    const int64_t rows = ElementCount(Dims(block).first(step.first_column));
    const bool is_one_block =
        std::ranges::all_of(step.axes, [](const auto& axis) { return axis.block == axis.length; });
    std::vector<Port*> in_order;
    for (Port& port : step.ports) {
      port.has_room = port.has_room && (port.role == Port::Role::kRead || is_one_block);
      step.whole_block.push_back(step.LayoutOf(port, block.data()));
      in_order.push_back(&port);
    }
    std::ranges::stable_sort(in_order, {}, &Port::offset);
    for (Port* first : in_order) {
      if (first->slot_bytes != 0) continue;
      const std::vector<Port*> together = InterleavedWith(step, *first);
      for (Port* port : together) {
        port->slot = Reserve(tiled_.slot_bytes, rows * step.pitch, port->slot_width);
        port->slot_bytes = tiled_.slot_bytes - port->slot;
        port->interleaved = port == first ? std::ssize(together) : 0;
      }
      if (plan_.buffers[first->buffer].kind == Buffer::Kind::kInput || first->repeats)
        ShareSlot(step, *first);
    }
  }

  /// Steps that read an input alike pack it once.
  void ShareSlot(const TiledStep& step, Port& port) {
    const auto same_blocks = [](const auto& a, const auto& b) { return a.block == b.block; };
    for (const TiledStep& other : std::span(tiled_.steps).first(tiled_.steps.size() - 1)) {
      if (other.sums_back || other.first_column != step.first_column ||
          !std::ranges::equal(other.axes, step.axes, same_blocks))
        continue;
      for (const Port& earlier : other.ports) {
        if (earlier.buffer != port.buffer || earlier.strides != port.strides ||
            earlier.offset != port.offset || earlier.interleaved != 1 || port.interleaved != 1) {
          continue;
        }
        port.slot = earlier.slot;
        port.memo = earlier.memo;
        return;
      }
    }
    port.memo = tiled_.memos++;
  }

  /// Also chooses what to prefetch. While a later step works in the cache, the next tile can be on its way.
  void CountBytes(TiledStep& step) {
    constexpr int64_t kWithinTile = 2048;
    constexpr int64_t kFarthest = 256 << 10;
    size_t cut = group_.batch.size();
    while (cut > 0 && tiled_.tile[cut - 1] == group_.batch[cut - 1]) --cut;
    for (Port& port : step.ports) {
      int64_t bytes = port.width;
      for (size_t axis = 0; axis < step.axes.size(); ++axis)
        bytes *= port.strides[axis] != 0 ? step.axes[axis].length : 1;
      step.tile_bytes += bytes;
      if (port.is_local || port.role == Port::Role::kDiscarded) continue;
      const std::pair place(port.buffer, port.offset);
      const bool is_new = std::ranges::count(touched_, place) == 0;
      const int64_t next_tile = cut > 0 ? port.batch_strides[cut - 1] * tiled_.tile[cut - 1] : 0;
      port.ahead =
          static_cast<int32_t>(is_new || next_tile <= 0 || next_tile > kFarthest ? kWithinTile : next_tile);
      // A short run is followed by the next row's, not by its neighbour in memory.
      const PortLayout layout = step.whole_block[&port - step.ports.data()];
      const int64_t run = step.pitch * port.width;
      if (!layout.is_packed && run <= 4 * kWithinTile && layout.row_stride > 2 * run &&
          layout.row_stride <= kFarthest)
        port.ahead = static_cast<int32_t>(layout.row_stride * DivideUp(kWithinTile, run));
      // What every tile reads, such as a weight, stays in the cache.
      if (bytes <= kFarthest && std::ranges::all_of(port.batch_strides, std::logical_not())) port.ahead = 0;
      if (!is_new) continue;
      touched_.push_back(place);
      tiled_.bytes += bytes * tiled_.tiles;
    }
  }

  static void PrepareDirectCall(TiledStep& step) {
    Shape block;
    for (const TiledStep::Axis& axis : step.axes) {
      if (axis.block != axis.length) return;
      block.push_back(axis.block);
    }
    for (size_t index = 0; index < step.ports.size(); ++index) {
      if (step.whole_block[index].is_packed && step.ports[index].role != Port::Role::kDiscarded) return;
    }
    step.direct_rows = ElementCount(Dims(block).first(step.first_column));
    step.direct_columns = ElementCount(Dims(block).subspan(step.first_column));
    for (size_t index = 0; index < step.ports.size(); ++index) {
      const PortLayout layout = step.whole_block[index];
      const bool prefetches = !layout.is_packed && !layout.is_held;
      step.direct.push_back(
          {nullptr, layout.row_stride, prefetches ? step.ports[index].ahead : 0, layout.is_held, false});
    }
  }

  const rowwise::Plan& plan_;
  const rowwise::Group& group_;
  std::vector<Shape> strides_;  ///< By buffer.
  std::vector<int64_t> offsets_;
  std::vector<std::pair<size_t, int64_t>> touched_;
  TiledGroup tiled_;
};

}  // namespace

PortLayout TiledStep::LayoutOf(const Port& port, const int64_t* extents) const {
  if (port.role == Port::Role::kDiscarded) return {true, false, true, 0};
  const std::optional<int64_t> along = StrideAsOneAxis(*this, port, extents, first_column, axes.size());
  const std::optional<int64_t> down = StrideAsOneAxis(*this, port, extents, 0, first_column);
  const int64_t columns = ElementCount({extents + first_column, axes.size() - first_column});
  const bool has_row_totals = port.role == Port::Role::kFolded && !folds_down;
  const bool is_held =
      port.role == Port::Role::kRead ? along == 0 && !port.repeats : has_row_totals && ways == 1;
  const bool is_one_row = down == 0;
  const bool has_room = columns >= kSweepLanes || (port.has_room && is_one_row) || has_row_totals;
  const bool is_run = (along == port.width || columns == 1) && has_room;
  if (down && (is_held || is_run) && !port.converts) return {false, is_held, is_one_row, *down};
  return {true, is_held, is_one_row, is_one_row ? 0 : (is_held ? 1 : pitch) * port.slot_width};
}

Schedule::Schedule(const ops::Inputs& inputs, const AttributeValue* attributes, uint32_t wanted)
    : plan(inputs, attributes, wanted) {
  for (const rowwise::Group& group : plan.groups) groups.push_back(GroupTiler(plan, group, inputs).Tile());
  std::vector<int64_t> copies(plan.buffers.size(), 1);
  for (const TiledGroup& group : groups) {
    for (const TiledStep& step : group.steps) {
      if (step.sums_back && step.ports[1].chunk_stride != 0) copies[step.ports[1].buffer] = group.chunks;
    }
  }
  shared_offsets.resize(plan.buffers.size());
  for (const Buffer::Kind kind : {Buffer::Kind::kSummed, Buffer::Kind::kShared, Buffer::Kind::kPositions}) {
    for (size_t index = 0; index < plan.buffers.size(); ++index) {
      const Buffer& buffer = plan.buffers[index];
      if (buffer.kind != kind) continue;
      shared_offsets[index] =
          Reserve(shared_bytes, copies[index] * BytesOfChunk(buffer) / WidthOf(buffer), WidthOf(buffer));
    }
    if (kind == Buffer::Kind::kSummed) summed_bytes = shared_bytes;
  }
}

}  // namespace opweave::routines
