// How a convolution with a lane for each pixel cuts its images into blocks, and lays out their inputs.
//
// A block's inputs are copied with their padding and without their stride, so that those of any tap lie as
// the outputs do. Taps share a copy where they read the same inputs, some outputs apart. If they share along
// the width, the lines of a copy are longer than those of the output, and the totals between them are
// dropped.
#pragma once

#include "opweave/routines/convolution/axis_phase.h"
#include "opweave/routines/convolution/problem.h"

namespace opweave::routines {

/// One axis. A cell is an output, or for a transposed convolution one output of each AxisPhase.
class PlanarAxis {
 public:
  /// Where a tap reads: in which copy, and how many cells further on.
  struct Source {
    int64_t copy;
    int64_t shift;
  };

  PlanarAxis(const WindowAxis& axis, bool is_transposed, bool shares_copies);

  AxisPhase Phase(int64_t index) const { return is_transposed_ ? AxisPhase(axis_, index) : AxisPhase(axis_); }
  Source SourceOf(const AxisPhase& phase, int64_t tap) const;

  /// The `count` positions of a copy for a block that starts at `cell`, as the outputs of a window of one
  /// tap.
  WindowAxis CopyOf(int64_t copy, int64_t cell, int64_t count) const {
    return {.input = axis_.input,
            .output = count,
            .stride = step,
            .pad_before = -(origin_ + cell * step + copy * copy_distance_)};
  }

  /// The outputs of some cells.
  Interval OutputsOf(Interval some) const {
    return {some.begin * phases, std::min(some.end * phases, axis_.output)};
  }

  int64_t cells;
  int64_t phases = 1;
  int64_t step = 1;  ///< Between the inputs of a copy.
  int64_t copies;
  int64_t extra;  ///< How many more positions a copy has than the block.

 private:
  WindowAxis axis_;
  bool is_transposed_;
  bool shares_copies_;
  int64_t origin_;
  int64_t copy_distance_ = 1;
};

/// A block has some rows and columns of one plane of cells, for one group.
struct PlanarLayout {
  /// The quickest, with enough blocks for so many threads.
  static PlanarLayout Of(const Convolution& convolution, int64_t threads);

  int64_t copies() const { return deep.copies * down.copies * across.copies; }
  int64_t pitch() const { return columns + across.extra; }

  /// Whether lines of so many cells follow each other without a gap, both among the totals and in y.
  bool JoinsLines(int64_t some_columns) const;
  /// Whether the totals of such a block go through a buffer, and not straight into y.
  bool IsStaged(const Convolution& convolution, int64_t some_rows, int64_t some_columns) const;

  PlanarAxis deep;
  PlanarAxis down;
  PlanarAxis across;
  int64_t rows = 1;
  int64_t columns = 1;
  bool reads_in_place = false;  ///< Whether x already lies as the one copy would.
  bool copies_patches =
      false;  ///< Whether each tap has a copy without padding, of inputs that lie far apart.
  /// The estimated time of one image. It is infinite, and the rest unusable, if no block fits in the cache.
  double cycles = 0;
};

}  // namespace opweave::routines
