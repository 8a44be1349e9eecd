#include "opweave/routines/rowwise/blocking.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace opweave::routines {
namespace {

using namespace runtime;
using rowwise::kNowhere;
using rowwise::kSweepLanes;
using rowwise::Step;

// In elements.
constexpr int64_t kTileElements = 4096;
constexpr int64_t kPackedBlockElements = 4096;
constexpr int64_t kDirectBlockElements = 16384;
// The longest piece of a fold, along the lanes and down the rows. They bound its rounding error.
constexpr int64_t kPieceAlong = 4096;
constexpr int64_t kPieceDown = 256;
/// A transposed input is read a cache line at a time.
constexpr int64_t kCrosswiseRows = 16;

template <class Axes, class Predicate>
int64_t CountWhere(const Axes& axes, const Predicate& counts) {
  int64_t count = 1;
  for (const auto& axis : axes) count *= counts(axis) ? axis.length : 1;
  return count;
}

bool IsFolded(const Step::Axis& axis) { return axis.is_folded; }
bool IsWithinRow(const Step::Axis& axis) { return axis.batch == kNowhere; }

bool PacksAny(const TiledStep& step, const int64_t* extents) {
  return std::ranges::any_of(step.ports, [&](const Port& port) {
    return port.role != Port::Role::kDiscarded && step.LayoutOf(port, extents).is_packed;
  });
}

/// The longest run of last axes over which no operand needs packing. Failing that, one that is long enough.
size_t FirstColumnOfMap(TiledStep& step) {
  Shape extents(step.axes.size(), 1);
  size_t best = step.axes.size();
  for (step.first_column = best; step.first_column-- > 0;) {
    extents[step.first_column] = step.axes[step.first_column].length;
    if (ElementCount(extents) < kSweepLanes) continue;
    if (PacksAny(step, extents.data())) return best < step.axes.size() ? best : step.first_column;
    best = step.first_column;
  }
  return best < step.axes.size() ? best : 0;
}

/// Axis i becomes what axis order[i] was.
void Reorder(TiledStep& step, const std::vector<size_t>& order) {
  const auto reorder = [&order]<class Items>(Items& items) {
    const Items before = items;
    for (size_t axis = 0; axis < order.size(); ++axis) items[axis] = before[order[axis]];
  };
  reorder(step.axes);
  for (Port& port : step.ports) reorder(port.strides);
}

std::vector<size_t> PresentOrder(const TiledStep& step) {
  std::vector<size_t> order(step.axes.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

void MoveColumnsLast(TiledStep& step, const std::vector<bool>& is_column) {
  std::vector<size_t> order = PresentOrder(step);
  step.first_column =
      std::stable_partition(order.begin(), order.end(), [&](size_t axis) { return !is_column[axis]; }) -
      order.begin();
  Reorder(step, order);
}

void MoveLastRowAxisFirst(TiledStep& step) {
  std::vector<size_t> order = PresentOrder(step);
  const auto rows = std::span(order).first(step.first_column);
  std::rotate(rows.begin(), rows.end() - 1, rows.end());
  Reorder(step, order);
}

/// Sizes the blocks along some axes. If it may, it stops at an axis that would make it pack an operand.
void FillBox(TiledStep& step, size_t begin, size_t end, int64_t limit, bool may_stop, Shape& extents) {
  constexpr int64_t kWorthACall = 256;
  Shape lengths;
  for (size_t axis = begin; axis < end; ++axis) lengths.push_back(step.axes[axis].length);
  const Shape box = BoxWithin(lengths, limit);
  for (size_t axis = end; axis-- > begin;) {
    const bool is_enough =
        may_stop && ElementCount(extents) >= kWorthACall && !PacksAny(step, extents.data());
    extents[axis] = box[axis - begin];
    if (is_enough && PacksAny(step, extents.data())) {
      extents[axis] = 1;
      return;
    }
  }
}

/// The axes after the last that is folded.
std::span<const Step::Axis> AxesAfterFold(const Step& step) {
  return {std::find_if(step.axes.rbegin(), step.axes.rend(), IsFolded).base(), step.axes.end()};
}

int64_t CountAll(const auto& axes) {
  return CountWhere(axes, [](const auto&) { return true; });
}

/// Two or four folds that are interleaved in memory can share the lanes, and need not be split apart first.
int64_t WaysOfFold(const TiledStep& step, const Step& planned, const rowwise::Sweep& sweep) {
  const int64_t after = CountAll(AxesAfterFold(planned));
  const bool is_in_one_tile = CountAll(std::span(step.axes).last(AxesAfterFold(planned).size())) == after;
  const bool is_taken = rowwise::TakesInterleavedFolds(sweep.reads, sweep.first_fold() - sweep.reads) &&
                        std::ranges::count(sweep.folds, rowwise::Fold::kPlace) == 0;
  return is_taken && is_in_one_tile && (after == 2 || after == rowwise::kMaxFoldWays) ? after : 1;
}

/// How many elements of a fold are consecutive in a dense input: those of the last axes, if they are folded.
int64_t LastFoldedRun(std::span<const Step::Axis> axes) {
  int64_t run = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend() && (axis->is_folded || axis->length == 1); ++axis)
    run *= axis->length;
  return run;
}

Shape BlockOf(TiledStep& step, int64_t folded_run, bool rounds, int64_t limit, int64_t least_rows) {
  const size_t rank = step.axes.size();
  const bool has_folds = std::ranges::any_of(step.axes, &TiledStep::Axis::is_folded);
  Shape extents(rank, 1);
  if (step.folds_down) {
    // Four equal pieces, or a multiple, share out evenly among the usual numbers of threads.
    const int64_t rows = CountAll(std::span(step.axes).first(step.first_column));
    const int64_t piece =
        rows <= kPieceDown ? kPieceDown : DivideUp(rows, RoundUp(DivideUp(rows, kPieceDown), 4));
    FillBox(step, 0, step.first_column, piece, false, extents);
    FillBox(step, step.first_column, rank, rowwise::kMaxFoldedColumns, true, extents);
  } else {
    // A long fold takes shorter pieces, which lose less on narrow vectors.
    const int64_t columns = CountAll(std::span(step.axes).subspan(step.first_column));
    int64_t piece = columns <= 4 * kPieceAlong ? kPieceAlong : kPieceAlong / 2;
    if (!rounds && folded_run == columns) piece = kDirectBlockElements;
    // Long runs are read where they lie, rather than packed together.
    if (folded_run >= kPieceAlong / 8 && folded_run < columns) piece = std::min(piece, folded_run);
    FillBox(step, step.first_column, rank, has_folds ? piece : limit, false, extents);
    FillBox(step, 0, step.first_column, std::max(limit / ElementCount(extents), least_rows), true, extents);
  }
  return extents;
}

}  // namespace

Shape BoxWithin(Dims lengths, int64_t limit) {
  Shape box(lengths.size(), 1);
  for (size_t axis = lengths.size(); axis-- > 0 && limit > 1;) {
    const int64_t length = std::max<int64_t>(lengths[axis], 1);
    box[axis] = DivideUp(length, DivideUp(length, limit));
    // A cut that falls inside a vector costs each part an extra step.
    if (box[axis] < length && box[axis] > 4 * kSweepLanes)
      box[axis] = std::min(RoundUp(box[axis], 4 * kSweepLanes), limit);
    limit /= length;
  }
  return box;
}

bool FoldsDown(const Step& step) {
  const int64_t folded = CountWhere(step.axes, IsFolded);
  const int64_t after = CountAll(AxesAfterFold(step));
  // Short runs are cheaper to pack side by side than to transpose, if there are enough of them.
  const bool has_many_runs = after > 4 && CountWhere(step.axes, std::not_fn(IsFolded)) >= 4 * kSweepLanes;
  return after >= kSweepLanes || has_many_runs || folded < kSweepLanes;
}

TileChoice ChooseTile(const rowwise::Group& group, bool has_crosswise_input) {
  constexpr int64_t kWideTileElements = 65536;
  int64_t row = 1;
  bool has_short_rows = false;
  bool has_batch_in_lanes = false;
  int steps_along_rows = 0;
  for (const Step& step : group.steps) {
    const int64_t along = CountWhere(step.axes, IsWithinRow);
    row = std::max(row, along);
    steps_along_rows += along > 1 ? 1 : 0;
    if (std::ranges::none_of(step.axes, IsFolded)) continue;
    if (!FoldsDown(step)) continue;
    has_short_rows |= step.axes.back().is_folded;
    has_batch_in_lanes |= step.axes.back().batch != kNowhere;
  }
  // With one step along the rows there is nothing to keep in the cache.
  int64_t rows =
      (steps_along_rows == 1 || group.steps.size() == 1 ? kDirectBlockElements : kTileElements) / row;
  if (has_short_rows) rows = std::clamp<int64_t>(2 * rows, kSweepLanes, rowwise::kMaxFoldedColumns);
  const bool is_transposed = has_short_rows && row < kSweepLanes;
  // In one block, whole rows are packed with whole vectors.
  if (is_transposed) rows = std::min(rows, kPackedBlockElements / row);
  if (has_batch_in_lanes)
    rows = std::max(rows, std::clamp<int64_t>(kWideTileElements / row, 256, rowwise::kMaxFoldedColumns));
  if (has_crosswise_input) rows = std::max(rows, kCrosswiseRows);
  return {BoxWithin(group.batch, rows), is_transposed};
}

void ChooseBlocks(TiledStep& step, const Step& planned, const rowwise::Sweep& sweep, bool is_transposed,
                  bool has_crosswise_input) {
  const bool has_folds =
      std::ranges::any_of(step.ports, [](const Port& port) { return port.role == Port::Role::kFolded; });
  step.folds_down = has_folds && FoldsDown(planned);
  if (has_folds && !step.folds_down) step.ways = WaysOfFold(step, planned, sweep);
  const size_t first_way = planned.axes.size() - (step.ways > 1 ? AxesAfterFold(planned).size() : 0);
  const size_t first_column = has_folds || is_transposed ? 0 : FirstColumnOfMap(step);
  std::vector<bool> is_column;
  for (const TiledStep::Axis& axis : step.axes) {
    const bool otherwise = is_transposed ? axis.batch != kNowhere : is_column.size() >= first_column;
    const bool is_way = is_column.size() >= first_way;
    is_column.push_back(has_folds ? axis.is_folded != step.folds_down || is_way : otherwise);
  }
  MoveColumnsLast(step, is_column);

  const int64_t folded_run = LastFoldedRun(std::span(planned.axes).first(first_way)) * step.ways;
  const bool rounds = std::ranges::any_of(sweep.folds, [](rowwise::Fold fold) {
    return fold == rowwise::Fold::kSum || fold == rowwise::Fold::kProd;
  });
  Shape block = BlockOf(step, folded_run, rounds, kDirectBlockElements, 1);
  if (PacksAny(step, block.data()))
    block = BlockOf(step, folded_run, rounds, kPackedBlockElements, has_crosswise_input ? kCrosswiseRows : 1);
  for (size_t axis = 0; axis < block.size(); ++axis) {
    step.axes[axis].block = block[axis];
    if (step.axes[axis].is_folded) step.pieces *= DivideUp(step.axes[axis].length, block[axis]);
  }
  // Rows that are a page apart would compete for the same few places in the cache.
  step.pitch = RoundUp(ElementCount(Dims(block).subspan(step.first_column)), kSweepLanes);
  if (step.pitch % 512 == 0) step.pitch += kSweepLanes;
  // Folds that are interleaved in memory are then split in one run, and not a row at a time.
  if (has_folds && !step.folds_down && step.ways == 1 && !planned.axes.back().is_folded &&
      planned.axes.back().length > 1 && step.pitch == ElementCount(Dims(block).subspan(step.first_column)))
    MoveLastRowAxisFirst(step);
}

}  // namespace opweave::routines
