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

/// Takes the input's zero point off some offsets, given the sum of each column's weights.
inline void RemoveInputZero(const int32_t* offsets, int64_t count, int32_t zero, const int32_t* sums,
                            int32_t* result) {
  // It wraps around, as the totals do.
  std::transform(offsets, offsets + count, sums, result,
                 [factor = static_cast<uint32_t>(zero)](int32_t offset, int32_t sum) {
                   return static_cast<int32_t>(offset - factor * sum);
                 });
}

/// Holds the lists of a Rescaling.
class ColumnLists {
 public:
  ColumnLists(const IntegerScales& given, int64_t columns, const microkernels::Matrix& y,
              runtime::InstructionSet instruction_set);

  void RemoveInputZero(int32_t zero, const int32_t* sums) {
    routines::RemoveInputZero(offsets_.data(), columns_, zero, sums, offsets_.data());
  }

  const microkernels::Rescaling& rescaling() const { return rescaling_; }

 private:
  int64_t columns_;
  runtime::Scratch<int32_t> offsets_;
  runtime::Scratch<float> floats_;
  microkernels::Rescaling rescaling_;
};

/// Where and how a microkernel stores its results, from one row of y. They are changed in place for each
/// strip, as reading a fresh copy would wait for the stores of the strip before.
class StripResults {
 public:
  StripResults(const microkernels::Rescaling& rescaling, int64_t row, const IntegerResidual& residual = {})
      : rescaling_(rescaling),
        first_(row * rescaling.y.row_stride),
        residual_(static_cast<const uint8_t*>(residual.z)) {
    const microkernels::Matrix& y = rescaling.y;
    const float lift = y.type == runtime::kInt8 ? 128 : 0;
    words_.stride = bytes_.stride = y.row_stride;
    bytes_.zero = static_cast<int16_t>(rescaling.zero + lift);
    bytes_.is_signed = y.type == runtime::kInt8;
    bytes_.own_factor = residual.y_factor;
    bytes_.residual_factor = residual.z_factor;
    bytes_.shift = residual.shift + rescaling.zero * residual.y_factor + lift * (1 - residual.z_factor);
  }

  /// `offsets` may take the place of the rescaling's for these columns.
  void MoveTo(Interval columns, const int32_t* offsets = nullptr) {
    const int64_t start = first_ + columns.begin;
    words_.columns = bytes_.columns = columns.size();
    words_.offsets = bytes_.offsets = offsets != nullptr ? offsets : rescaling_.offsets + columns.begin;
    words_.y = bytes_.y = rescaling_.y.as<uint8_t>() + start * rescaling_.y.width;
    bytes_.scales = rescaling_.scales + columns.begin;
    if (residual_ != nullptr) bytes_.residual = residual_ + start;
    if (rescaling_.y.type != runtime::kFloat32) return;
    words_.scales = bytes_.scales;
    words_.bias = rescaling_.bias + columns.begin;
  }

  void PrefetchWords(int64_t bytes_ahead) { words_.ahead = bytes_ahead; }

  /// One of them is null, by the type of y.
  const microkernels::ByteResults* bytes() const { return rescaling_.y.width == 1 ? &bytes_ : nullptr; }
  const microkernels::WordResults* words() const { return rescaling_.y.width == 1 ? nullptr : &words_; }

 private:
  const microkernels::Rescaling& rescaling_;
  int64_t first_;
  const uint8_t* residual_;
  microkernels::ByteResults bytes_;
  microkernels::WordResults words_;
};

}  // namespace opweave::routines
