// Folds each channel of an image over its pixels, in an order that is quick in both layouts. A chunk of
// pixels is cut into blocks of 64. In a block, pixel i goes to total i % 8; those totals are folded half onto
// half, and any last pixels that do not make up 8 follow. The blocks' results are then folded in order.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

enum class ChannelFold {
  kMax,
  kSum,
  kMoments,  ///< The sum of each element's distance from an origin, and of its square, in float64.
};

/// One image. Every chunk but the last has `chunk_pixels`, and none is empty.
struct ChannelChunks {
  const void* x;
  int64_t channels;
  int64_t pixels;
  int64_t chunks;
  int64_t chunk_pixels;
  void* totals;                     ///< [chunks, channels], of the elements' type or, for moments, float64.
  double* squares = nullptr;        ///< For moments, likewise.
  const double* origins = nullptr;  ///< For moments: [channels].
};

struct ChannelFoldMicrokernels {
  /// Channels first. Folds the chunks from `begin` to `end`, which count through one channel after another.
  void (*planar)(const ChannelChunks& job, int64_t begin, int64_t end);

  /// Channels last. Folds one chunk of the channels from `begin` to `end`.
  void (*interleaved)(const ChannelChunks& job, int64_t chunk, int64_t begin, int64_t end);
};

/// For float32 and float64.
const ChannelFoldMicrokernels& ChannelFoldFor(ChannelFold fold, int32_t element_type,
                                              runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
