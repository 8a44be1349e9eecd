// The inner loops that turn floats into bytes and back, and integer totals into either.
#pragma once

#include "opweave/microkernels/matrix.h"
#include "opweave/microkernels/quantized_products.h"

namespace opweave::microkernels {

/// What becomes of a block of totals. The lists have an entry for each column, and are padded to whole
/// vectors. An int32 result is total + offset. A float32 is that times the scale, plus the bias. A byte is
/// the product, rounded to nearest even, plus the zero, saturated.
struct Rescaling {
  Rescaling From(int64_t row, int64_t column) const {
    return {y.From(row, column), offsets + column, scales + column, bias + column, zero};
  }

  Matrix y;
  const int32_t* offsets;
  const float* scales;
  const float* bias;
  float zero;
};

/// A run's scales and zeros: one of each, or with `varies` one for each element.
struct RunScales {
  const float* scales;
  const float* zeros;
  bool varies = false;
};

/// Here `type` is int8 or uint8.
struct QuantizationMicrokernels {
  /// The totals are whole numbers in float32, in rows of whole vectors.
  void (*rescale)(const Matrix& totals, int64_t rows, int64_t columns, const Rescaling&);
  /// The same where the first entry of each list holds for all columns.
  void (*rescale_channel)(const Matrix& totals, int64_t rows, int64_t columns, const Rescaling&);
  /// saturate(round(x / scale) + zero). NaN gives the least value.
  void (*quantize)(const float* x, int64_t count, RunScales, int32_t type, void* y);
  /// (x - zero) * scale
  void (*dequantize)(const void* x, int32_t type, int64_t count, RunScales, float* y);
  /// Converts bytes to a microkernel's `left_type`: widened, or moved by 128 into the other type of byte.
  void (*convert_left)(const Matrix& from, const Matrix& to, int64_t rows, int64_t columns);
  /// Widens `range`, a least and a greatest value around 0, to hold the elements. It ignores NaN.
  void (*widen_range)(const float* x, int64_t count, float* range);
  /// Quantises each kRoundedPiece elements to int8, with a scale of their own.
  void (*round_pieces)(const float* x, int64_t pieces, RoundedPiece* rounded);
};

const QuantizationMicrokernels& QuantizationFor(runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
