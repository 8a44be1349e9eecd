// What turns the exact totals of an integer product into its results.
#pragma once

#include "opweave/base/tensor_view.h"
#include "opweave/memory/scratch.h"
#include "opweave/microkernels/quantization.h"
#include "opweave/routines/interval.h"

namespace opweave::routines {

/// The microkernels read up to a vector past the end of a list, and up to a step past that of a row.
inline constexpr int64_t kSpareElements = 16;

/// Bytes that lie as the result does, and have its type. Each byte y of the result becomes
/// saturate(round(y * y_factor + z * z_factor + shift)).
struct IntegerResidual {
  const void* z = nullptr;
  float y_factor = 0;
  float z_factor = 0;
  float shift = 0;
};

/// Each list is dense, and has one element or one for each output channel. It may have no type.
struct IntegerScales {
  runtime::TensorView of_weights = {};  ///< Floats, which multiply the totals.
  float of_input = 1;                   ///< So does this.
  float of_output = 1;                  ///< It divides them.
  int32_t output_zero = 0;
  runtime::TensorView bias = {};  ///< An int32 is added before the scales, and a float after them.
  IntegerResidual residual = {};  ///< Only with the channels last, and not for a depthwise convolution.
};

/// Holds the lists of a Rescaling.
class ColumnLists {
 public:
  ColumnLists(const IntegerScales& given, int64_t columns, const microkernels::Matrix& y,
              runtime::InstructionSet instruction_set);

  /// Takes the input's zero point off the totals, given the sum of each column's weights.
  void RemoveInputZero(int32_t zero, const int32_t* sums);

  const microkernels::Rescaling& rescaling() const { return rescaling_; }

 private:
  int64_t columns_;
  runtime::Scratch<int32_t> offsets_;
  runtime::Scratch<float> floats_;
  microkernels::Rescaling rescaling_;
};

/// For a y of bytes: where and how to store the results, from this row and these columns.
inline microkernels::ByteResults BytesOf(const microkernels::Rescaling& rescaling, int64_t row,
                                         Interval columns, const IntegerResidual& residual = {}) {
  const microkernels::Matrix& y = rescaling.y;
  const int64_t start = row * y.row_stride + columns.begin;
  const float lift = y.type == runtime::kInt8 ? 128 : 0;
  return {.y = y.as<uint8_t>() + start,
          .stride = y.row_stride,
          .columns = columns.size(),
          .offsets = rescaling.offsets + columns.begin,
          .scales = rescaling.scales + columns.begin,
          .zero = static_cast<int16_t>(rescaling.zero + lift),
          .is_signed = y.type == runtime::kInt8,
          .residual = residual.z != nullptr ? static_cast<const uint8_t*>(residual.z) + start : nullptr,
          .own_factor = residual.y_factor,
          .residual_factor = residual.z_factor,
          .shift = residual.shift + rescaling.zero * residual.y_factor + lift * (1 - residual.z_factor)};
}

/// The same for int32 or float32.
inline microkernels::WordResults WordsOf(const microkernels::Rescaling& rescaling, int64_t row,
                                         Interval columns) {
  const microkernels::Rescaling part = rescaling.From(row, columns.begin);
  return {.y = part.y.data,
          .stride = part.y.row_stride,
          .columns = columns.size(),
          .offsets = part.offsets,
          .scales = part.y.type == runtime::kFloat32 ? part.scales : nullptr,
          .bias = part.bias};
}

}  // namespace opweave::routines
