// The microkernels of products with 8-bit integers, and with weights of 2, 4 or 8 bits in scaled blocks.
#pragma once

#include <span>
#include <vector>

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// Totals as bytes: saturate(round((total + offset) * scale) + zero). The lists have an entry for each
/// column, and are padded to whole vectors. A signed byte counts as the unsigned one that is 128 more.
struct ByteResults {
  uint8_t* y = nullptr;
  int64_t stride = 0;
  int64_t columns = 0;
  const int32_t* offsets = nullptr;
  const float* scales = nullptr;
  int16_t zero = 0;
  bool is_signed = false;
  /// If not null, it lies as y does, and such a byte b becomes
  /// saturate(round((b - zero) * own_factor + residual * residual_factor + shift)).
  const uint8_t* residual = nullptr;
  float own_factor = 0;
  float residual_factor = 0;
  float shift = 0;
};

/// Totals as int32, total + offset, or as float32, (total + offset) * scale + bias. The lists are as above.
struct WordResults {
  void* y = nullptr;
  int64_t stride = 0;
  int64_t columns = 0;
  const int32_t* offsets = nullptr;
  const float* scales = nullptr;  ///< Null for int32.
  const float* bias = nullptr;
  int64_t ahead = 0;  ///< How many bytes after each result to prefetch; 0 not to.
};

/// What a zero point takes from a total: an entry for its column times one for its row. It wraps around.
struct ZeroTerm {
  const int32_t* of_columns = nullptr;  ///< Padded to whole vectors. Null if there is no such term.
  const int32_t* of_rows = nullptr;
};

/// Consecutive steps of a segment, whose products can add up in 16 bits. That takes one sum for the first
/// two elements of each step, and one for the last two. In either, the positive weights of a column add up
/// to kMostRunWeight at most, and so do the magnitudes of the negative ones.
struct StepRun {
  int32_t segment;
  int32_t first_step;
  int32_t steps;
};

inline constexpr int32_t kMostRunWeight = INT16_MAX / UINT8_MAX;

/// totals = a b, exactly, for a strip of b that is at most one tile wide. A step of the depth is 4 bytes of a
/// row of a. Row r of segment s starts at `a_rows[r] + a_offsets[s]`. There must be one kind of results.
struct IntegerStrip {
  const std::byte* const* a_rows;
  const int64_t* a_offsets;
  const int8_t* b;  ///< [segments][steps][columns][the elements of a step]
  int64_t rows;
  int64_t segments;
  int64_t steps;
  int64_t columns;  ///< A whole number of vectors.
  /// For microkernels that add in runs. b then has the steps of one run after those of another. Runs of one
  /// step are quickest if they come first.
  std::span<const StepRun> runs = {};
  ZeroTerm zero_terms[2] = {};
  const ByteResults* bytes = nullptr;
  const WordResults* words = nullptr;

  // Two ways to take the weights' zeros off that need no sums of the rows. The lists are padded to whole
  // vectors.

  /// If the last column of b is all ones, and its offset 0: each total loses that column's total times its
  /// entry.
  const int32_t* zeros_by_last_column = nullptr;
  /// If the left type is int16: these come off the weights as they are widened. Each column has its zero
  /// twice.
  const int16_t* zero_pairs = nullptr;
};

/// Rows of weights, one for each element of the depth, and where they go among the steps of a strip.
struct WeightRows {
  const uint8_t* first;
  int64_t stride;
  int64_t depth;
  int64_t columns;
  bool is_signed;  ///< Otherwise each weight loses 128.
  int8_t* steps;
  int32_t* sums;  ///< Each gains its column's packed weights. This list and the next end in a spare vector.
  const int32_t* padding = nullptr;  ///< For each column, what fills up the last step. Null for 0.
};

/// totals = a b + an offset for each row, exactly, for a b that is not packed. There must
/// be one kind of results, without a residual.
struct UnpackedProduct {
  static constexpr int64_t kFewestColumns = 16;
  /// So many rows of b are read side by side, which the processor can prefetch.
  static constexpr int64_t kPartDepth = 32;

  static constexpr int64_t CarriedStrideOf(int64_t columns) { return (columns + 63) & ~int64_t{63}; }
  constexpr int64_t carried_stride() const { return CarriedStrideOf(columns); }

  const int16_t* a;  ///< Its rows are padded with a 0 to an even length.
  int64_t a_stride;
  const int32_t* row_offsets;
  const uint8_t* b;
  int64_t b_stride;
  bool is_signed;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  int32_t* carried;  ///< For a depth over kPartDepth: working memory, of carried_stride() for each row.
  const ByteResults* bytes;
  const WordResults* words;
};

/// One row of a depthwise 3x3 convolution. It takes the channels in blocks of four vectors. The weights and
/// the lists of `results` have those of a block in the order of DepthwisePlaceOf.
struct ByteDepthwiseRow {
  const uint8_t* rows[3];
  const int8_t* weights;  ///< [blocks][3 columns][channels][3 rows, and a 0]
  int64_t inputs;
  int64_t outputs;
  int64_t stride;  ///< 1 or 2
  int64_t pad_before;
  uint8_t padding;
  bool flips;  ///< Whether the input is the other type of byte than the microkernel's.
  ByteResults results;
};

constexpr int64_t DepthwisePlaceOf(int64_t channel, int64_t lanes) {
  const int64_t within = channel & (4 * lanes - 1);
  return channel - within + within / 4 % 4 * lanes + within / 16 * 4 + within % 4;
}

inline constexpr int64_t kPanelColumns = 16;
/// Rows of a are rounded to int8 in pieces of this length, each with a scale of its own.
inline constexpr int64_t kRoundedPiece = 32;

/// Weights (code - zero) * scale, in panels of kPanelColumns. For each block of the depth, a panel has a row
/// of scales, a row of zeros if `has_zeros`, and rows of 32-bit words of codes. The codes of a word go
/// through the lowest bits of its four bytes, then through the next bits, and so on.
struct BlockPanels {
  constexpr int64_t block_words() const { return ((has_zeros ? 2 : 1) + block * bits / 32) * kPanelColumns; }
  constexpr int64_t panel_words() const { return blocks * block_words(); }

  const uint32_t* words;
  int64_t bits;
  int64_t block;  ///< A power of two, from 16.
  int64_t blocks;
  bool has_zeros;  ///< Otherwise each is half the range.
};

struct RoundedPiece {
  int8_t elements[kRoundedPiece];
  float scale;
  float sum;  ///< Of the elements.
};

/// y = a b for two panels. `a` has rows of float32 or of RoundedPiece, padded with zeros to whole blocks.
struct BlockProduct {
  BlockPanels b;
  const void* a;
  int64_t rows;
  const float* bias;
  float* y;
  int64_t y_stride;
};

struct QuantizedMicrokernels {
  int64_t step_elements() const { return left_type == runtime::kInt16 ? 2 : 4; }

  const char* name;
  /// The type of an IntegerStrip's a. Without a dot product of bytes it is int16, which cannot saturate.
  runtime::ElementType left_type;
  int64_t lanes;
  int64_t tile_rows;
  int64_t tile_columns;
  void (*multiply_integers)(const IntegerStrip&);
  void (*pack_steps)(const WeightRows&);
  /// Null if the left type is int16.
  void (*convolve_depthwise)(const ByteDepthwiseRow&);
  /// For 2 or 4 bits, and blocks of whole pieces.
  void (*multiply_rounded)(const BlockProduct&);
  /// It unpacks the weights again for every few rows.
  void (*multiply_floats)(const BlockProduct&);
  /// Writes a row of floats for each step of the depth of one panel.
  void (*unpack)(const BlockPanels&, float* rows, int64_t stride);
  /// A processor that can only multiply bytes into 16-bit sums has these too. Their left type is uint8, and
  /// they add in runs, which is up to twice as fast if the runs are long.
  const QuantizedMicrokernels* in_runs = nullptr;
  /// Null without a quick product of int16.
  void (*multiply_unpacked)(const UnpackedProduct&) = nullptr;
};

/// Those that this processor can run, from the slowest.
const std::vector<const QuantizedMicrokernels*>& SupportedQuantizedMicrokernels();

const QuantizedMicrokernels& QuantizedFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
