// The transforms of Winograd's F(4x4, 3x3), in float32 with a lane for each channel. A tile of 4x4 outputs is
// the inverse transform of 36 products, in place of 144, of its 6x6 inputs and the weights, both transformed.
#pragma once

#include "opweave/microkernels/activation.h"

namespace opweave::microkernels {

inline constexpr int64_t kWinogradOutputs = 4;  ///< Along one axis of a tile.
inline constexpr int64_t kWinogradInputs = 6;
inline constexpr int64_t kWinogradPoints = kWinogradInputs * kWinogradInputs;

/// Transformed values: a run for each point, `stride` elements apart and padded to whole vectors.
struct WinogradPoints {
  float* data;
  int64_t stride;
};

/// The part of a tile that lies on the output. Strides count elements.
struct WinogradOutput {
  float* y;
  int64_t row_stride;
  int64_t pixel_stride;
  int64_t rows;
  int64_t pixels;
  int64_t channels;
  const float* bias;  ///< Padded to whole vectors.
  StoreOptions store;
};

struct WinogradMicrokernels {
  /// `pixels` points to the channels of each of the 6x6 inputs.
  void (*transform_input)(const float* const* pixels, int64_t channels, WinogradPoints to);
  /// `count` weights, which are whole vectors, of each of the 9 taps.
  void (*transform_weights)(const float* weights, int64_t tap_stride, int64_t count, WinogradPoints to);
  /// False if a total is not finite. An infinity or a NaN has then spread over the tile.
  bool (*transform_output)(WinogradPoints from, const WinogradOutput& output);
};

const WinogradMicrokernels& WinogradFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
