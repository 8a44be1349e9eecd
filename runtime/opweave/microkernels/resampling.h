// The inner loops of interpolation: each output is a weighted sum of a few inputs, which a table lists.
#pragma once

#include "opweave/base/operator_row.h"
#include "opweave/microkernels/matrix.h"

namespace opweave::microkernels {

/// The place of a tap that reads 0.
inline constexpr int32_t kOutside = -1;

/// Tap t of output o is element t * stride + o of `places` and of `weights`. There is at least one.
struct Taps {
  int32_t* places;
  void* weights;
  int64_t count;
  int64_t outputs;
  int64_t stride;
};

/// target(line, o) folds weight(t, o) source(line, place(t, o) - origin) over the taps t, in their order.
/// No product is fused with a sum, so every microkernel and instruction set gives the same bits.
struct Resampling {
  Taps taps;
  Matrix source;
  Matrix target;
  int64_t lines;
  const void* source_end;  ///< Memory may be read up to here, whether or not a tap names it.
  int64_t origin = 0;
  const int64_t* source_lines = nullptr;  ///< For `along`: the line that each line reads, if not its own.
};

struct TapFolds {
  void (*along)(const Resampling&);   ///< The columns of both matrices are consecutive.
  void (*across)(const Resampling&);  ///< Their lines are.
};

enum class Filter { kNearest, kLinear, kCubic };

/// The pixels that a filter reads along one axis.
constexpr int64_t WidthOf(Filter filter) { return int64_t{1} << static_cast<int>(filter); }

/// What lies beyond an image. A mirror stands on the outer edge of the last pixel, or on its centre.
enum class Padding { kZeros, kBorder, kMirrorAtEdge, kMirrorAtCentre };

/// One axis of points that may lie anywhere.
struct PointAxis {
  const void* coordinates;  ///< In pixels. NaN counts as far below 0.
  int64_t length;
  Filter filter;
  Padding padding;
};

/// Both the coordinates and the taps that `split_taps` takes have room for a multiple of this many points.
inline constexpr int64_t kPointsPerStep = 16;

struct ResamplingMicrokernels {
  TapFolds sum;
  TapFolds max;
  /// `along` for one tap without a weight. It keeps the bits of any element of this width.
  void (*pick)(const Resampling&);
  /// Replaces each tap with WidthOf(filter) others, along a further and inner axis. Nearest rounds ties to
  /// even, and cubic has the coefficient -0.75.
  void (*split_taps)(const Taps&, const PointAxis&);
};

/// For float32 or float64, which the elements, weights and coordinates all have.
const ResamplingMicrokernels& ResamplingFor(int32_t element_type, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
