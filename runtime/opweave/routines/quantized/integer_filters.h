// The 8-bit weights of a convolution or a matrix product, laid out for the integer microkernel.
#pragma once

#include <optional>
#include <vector>

#include "opweave/routines/convolution/filters.h"
#include "opweave/routines/quantized/step_runs.h"

namespace opweave::routines {

/// Some output channels of one group.
struct IntegerFilterStrip {
  int64_t group;
  Interval columns;
  int64_t width;  ///< With padding.
  const int8_t* weights;
  std::span<const microkernels::StepRun> runs = {};  ///< If the microkernel adds in runs.
};

/// Whether weights serve many calls, and so repay a closer look when they are packed.
enum class Reuse { kOnce, kOften };

/// How a convolution reads its input.
struct InputOrder {
  /// Whether a row of the kernel reads consecutive elements, and so is one segment.
  bool joins_taps = false;
  /// Whether the images have their channels first.
  bool is_planar = false;
};

/// How the weights' zero points are subtracted from the totals.
enum class ZeroRemoval {
  kNone,        ///< They are all 0.
  kLastColumn,  ///< A spare column of the only strip adds up each row of the input.
  kWidening,    ///< As each weight is widened.
  kRowSums,     ///< A strip of their own adds up the rows first.
};

/// So many products of two differences of bytes stay below 2^24.
inline constexpr int64_t kExactFloatProducts = 256;

class IntegerFilters {
 public:
  /// `weights` is [outputs, inputs / groups, kernel...] with any strides, and `zeros` has one element, one
  /// for each output, or no type.
  IntegerFilters(const runtime::TensorView& weights, const runtime::TensorView& zeros, int64_t groups,
                 InputOrder order, runtime::InstructionSet instruction_set, Reuse reuse);
  IntegerFilters(IntegerFilters&&) = default;
  IntegerFilters& operator=(IntegerFilters&&) = default;

  const microkernels::QuantizedMicrokernels& kernels() const { return *kernels_; }
  int64_t inputs() const { return groups_ * group_inputs_; }
  int64_t group_inputs() const { return group_inputs_; }
  int64_t outputs() const { return groups_ * group_outputs_; }
  int64_t joined_taps() const { return joined_taps_; }
  int64_t segments() const { return segments_; }
  int64_t steps() const { return steps_; }

  /// Set for a depthwise or a thin planar convolution whose totals float32 holds. For a depthwise one it is
  /// enough that it holds those of a row of the kernel.
  const std::optional<Filters>& as_floats() const { return as_floats_; }
  /// Whether it holds whole totals.
  bool are_floats_exact() const { return are_floats_exact_; }
  /// It then has no strips.
  bool is_depthwise_in_floats() const { return as_floats_ && as_floats_->is_depthwise(); }
  /// If it is 3x3 and the processor multiplies bytes: the weights of a ByteDepthwiseRow. Otherwise empty.
  const std::vector<int8_t>& as_depthwise_bytes() const { return as_depthwise_bytes_; }

  int64_t strips() const { return groups_ * group_strips_; }
  const IntegerFilterStrip& Strip(int64_t index) const { return strips_[index]; }

  /// For each output: the sum of its weights, less their zero point. This list and the next end in a spare
  /// vector.
  const std::vector<int32_t>& sums() const { return sums_; }
  /// The zero points of the packed weights.
  const std::vector<int32_t>& zeros() const { return zeros_; }
  ZeroRemoval zero_removal() const { return zero_removal_; }
  /// For kWidening: each of them twice.
  const std::vector<int16_t>& zero_pairs() const { return zero_pairs_; }
  /// For kRowSums: a strip of one vector, whose first column adds up a row of the input.
  IntegerFilterStrip Ones() const { return {0, {0, 1}, kernels_->lanes, ones_.weights.data(), ones_.runs}; }

 private:
  bool IsDepthwise() const { return routines::IsDepthwise(groups_, group_inputs_, group_outputs_); }
  /// The weights have a column for each output.
  void Pack(const microkernels::QuantizedMicrokernels& kernels, const microkernels::Matrix& weights);
  /// Takes the zero points off such weights, if int8 holds every difference. Otherwise it returns no
  /// elements.
  runtime::Tensor TryCentring(const microkernels::Matrix& weights);
  void ListStrips();
  ZeroRemoval CheapestZeroRemoval() const;
  /// Sets the weights of one column of a strip to 1.
  void FillColumnWithOnes(int8_t* strip, int64_t width, int64_t column) const;
  /// Reorders what Pack gave. Returns false, and changes nothing, if the runs are too short to pay.
  bool TryCuttingIntoRuns();
  void TryPackingAsFloats(const runtime::Tensor& weights, const runtime::TensorView& zeros,
                          runtime::InstructionSet instruction_set);

  const microkernels::QuantizedMicrokernels* kernels_;
  int64_t groups_;
  int64_t group_inputs_;
  int64_t group_outputs_;
  int64_t joined_taps_;
  int64_t segments_;
  int64_t steps_ = 0;
  int64_t group_vectors_;
  int64_t group_strips_;
  std::vector<int32_t> sums_;
  std::vector<int32_t> zeros_;
  ZeroRemoval zero_removal_ = ZeroRemoval::kNone;
  std::vector<int16_t> zero_pairs_;
  StripInRuns ones_;
  runtime::Tensor packed_;
  std::vector<IntegerFilterStrip> strips_;  ///< They point into `packed_` and `runs_`.
  std::vector<std::vector<microkernels::StepRun>> runs_;
  std::optional<Filters> as_floats_;
  bool are_floats_exact_ = false;
  std::vector<int8_t> as_depthwise_bytes_;
};

/// Element `index` of a dense tensor of int8 or uint8, or its only one. 0 if it has no type.
inline int32_t ByteAt(const runtime::TensorView& bytes, int64_t index = 0) {
  if (bytes.element_type == runtime::kUndefinedType) return 0;
  if (bytes.size() == 1) index = 0;
  return bytes.element_type == runtime::kInt8 ? int32_t{bytes.as<int8_t>()[index]}
                                              : int32_t{bytes.as<uint8_t>()[index]};
}

/// A byte of this type, as convert_left gives it to these microkernels.
inline int32_t AsLeftType(const microkernels::QuantizedMicrokernels& kernels, int32_t type, int32_t byte) {
  if (kernels.left_type == runtime::kInt16 || kernels.left_type == type) return byte;
  return byte + (kernels.left_type == runtime::kUint8 ? 128 : -128);
}

/// Whether these microkernels can read rows of this type and length where they lie. A step must not pass the
/// end.
inline bool ReadsInPlace(const microkernels::QuantizedMicrokernels& kernels, int32_t type, int64_t length) {
  return type == kernels.left_type && length % 4 == 0;
}

/// Sets `length` weights of a column to 1, in one segment of a strip that is `width` columns wide.
void FillWithOnes(const microkernels::QuantizedMicrokernels& kernels, int64_t length, int64_t width,
                  int8_t* column);

/// Gives the sum of each row, for a strip whose first column is ones. Its zeros and results do not count.
void AddUpRows(const microkernels::QuantizedMicrokernels& kernels, const microkernels::IntegerStrip& by_ones,
               int32_t* sums);

}  // namespace opweave::routines
