// The sizes of tiles and blocks, and which axes go along the lanes.
#pragma once

#include "opweave/routines/rowwise/schedule.h"

namespace opweave::routines {

/// A box of at most `limit` elements, but at least one, that fills the last axes first and cuts evenly.
runtime::Shape BoxWithin(runtime::Dims lengths, int64_t limit);

/// Whether each lane of a fold takes a row of its own. That suits short rows, and folds over outer axes.
bool FoldsDown(const rowwise::Step& step);

struct TileChoice {
  runtime::Shape tile;
  /// Whether the rows are so short that the tile is transposed, with its batch along the lanes.
  bool is_transposed;
};

/// `has_crosswise_input` says that some input is consecutive along the batch, and not along its rows.
TileChoice ChooseTile(const rowwise::Group& group, bool has_crosswise_input);

/// Orders a step's axes, which are the plan's, as rows and then columns, and sizes its blocks.
void ChooseBlocks(TiledStep& step, const rowwise::Step& planned, const rowwise::Sweep& sweep,
                  bool is_transposed, bool has_crosswise_input);

}  // namespace opweave::routines
