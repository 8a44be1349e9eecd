// A row formula's plan as the CPU runs it. A group's batch is cut into tiles that stay in the cache while
// each step runs on them, and a step takes its tile in blocks: rows of consecutive elements, for one call of
// its loop.
//
// Which axes a fold takes along the lanes, and where it cuts its rows into pieces, follows from the
// shape of a row and of the axes after it. So neither threads, strides nor earlier axes change a bit.
#pragma once

#include <span>
#include <vector>

#include "opweave/rowwise/plan.h"
#include "opweave/rowwise/sweep_call.h"

namespace opweave::routines {

/// An operand of a step. Distances are in bytes.
struct Port {
  enum class Role : uint8_t { kRead, kStored, kFolded, kDiscarded };

  Role role;
  size_t buffer;
  bool is_local;  ///< Whether it lies in the tile's own memory, rather than in `buffer`.
  int64_t width;
  int64_t offset;
  runtime::Shape strides;             ///< Along the step's axes.
  runtime::Shape batch_strides = {};  ///< From tile to tile; empty for a local.
  int64_t piece_stride = 0;           ///< Between the totals of a fold's pieces.
  int64_t chunk_stride = 0;           ///< Between the totals of a group's chunks.
  bool has_room = false;              ///< Whether a short run may be used as if it had kSweepLanes elements.
  bool is_output = false;
  int32_t ahead = 0;  ///< How far on to prefetch; 0 not to.

  // For when the loop cannot use it where it lies.
  bool converts = false;  ///< Whether its elements have another type there.
  bool repeats = false;   ///< Whether it is the default of an input, of which the loop expects a run.
  int64_t slot_width = 0;
  int64_t slot = 0;
  int64_t slot_bytes = 0;
  /// How many ports, with this one first, are interleaved in memory. They are packed together, into
  /// neighbouring slots, so the others have 0.
  int64_t interleaved = 1;
  int32_t memo = -1;  ///< For an input, the record of what its slot holds.
};

/// How a loop finds a port in one block.
struct PortLayout {
  bool is_packed;
  bool is_held;     ///< Whether it is the same along a row.
  bool is_one_row;  ///< Whether it is the same in all rows.
  int64_t row_stride;
};

struct TiledStep {
  struct Axis {
    int64_t length;  ///< In a whole tile.
    int64_t block;
    int32_t batch;
    bool is_folded;
  };

  /// For a block with these lengths.
  PortLayout LayoutOf(const Port& port, const int64_t* extents) const;

  size_t sweep;
  bool sums_back;          ///< If so, it has ports but no blocks.
  std::vector<Axis> axes;  ///< Those of the rows, and then those of the columns.
  size_t first_column = 0;
  bool folds_down = false;
  int64_t ways = 1;   ///< If over 1, the axes after those of the fold are columns too. See SweepCall.
  int64_t pitch = 0;  ///< The elements from one packed row to the next.
  std::vector<Port> ports = {};
  std::vector<PortLayout> whole_block = {};
  /// How many pieces a fold is cut into. Unless it is 1, the folds' ports take a total for each piece, and
  /// `final_totals` take the folds of those.
  int64_t pieces = 1;
  std::vector<Port> final_totals = {};
  /// If a whole tile is one block that needs no packing, all of its loop's call but the addresses.
  std::vector<rowwise::SweepOperand> direct = {};
  int64_t direct_rows = 0;
  int64_t direct_columns = 0;
  int64_t tile_bytes = 0;  ///< What it reads and writes.
};

/// Tiles that a step sums back across are numbered consecutively, and cut into chunks by shape alone. One
/// thread takes a whole chunk, in order, and each chunk has its own totals.
struct TiledGroup {
  /// How many runs of tiles can go to different threads.
  int64_t tasks() const { return tiles / summed_tiles * chunks; }
  int64_t FirstTileOf(int64_t task) const {
    return task / chunks * summed_tiles + task % chunks * summed_tiles / chunks;
  }

  runtime::Shape batch;
  runtime::Shape tile;
  runtime::Shape order = {};  ///< The batch axes, from the one that advances fastest.
  int64_t tiles = 1;
  int64_t summed_tiles = 1;
  int64_t chunks = 1;
  std::vector<TiledStep> steps = {};
  int64_t local_bytes = 0;
  /// The first of those. They start as zeros, since short runs read past them.
  int64_t small_local_bytes = 0;
  int64_t slot_bytes = 0;
  int32_t memos = 0;
  int64_t bytes = 0;  ///< Of the inputs and outputs that it touches, for the tuning values.
};

struct Schedule {
  Schedule(const ops::Inputs& inputs, const runtime::AttributeValue* attributes, uint32_t wanted);

  rowwise::Plan plan;
  std::vector<TiledGroup> groups;
  std::vector<int64_t> shared_offsets;  ///< By buffer, for shared temporaries, totals and positions.
  int64_t shared_bytes = 0;
  int64_t summed_bytes = 0;  ///< The first of those, which start as zeros.
};

}  // namespace opweave::routines
