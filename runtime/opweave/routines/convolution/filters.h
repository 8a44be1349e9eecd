// The weights and the bias of a convolution, laid out for its microkernel.
#pragma once

#include <vector>

#include "opweave/base/executor.h"
#include "opweave/base/tensor.h"
#include "opweave/microkernels/convolution.h"
#include "opweave/routines/sliding_window.h"

namespace opweave::routines {

/// Some output channels of one group, at most a tile wide.
struct FilterStrip {
  /// Some of its columns.
  FilterStrip Part(Interval some) const {
    return {left + some.begin, some.size(), first_input, weights.From(0, some.begin),
            static_cast<const std::byte*>(bias) + some.begin * weights.width};
  }

  int64_t left;  ///< The first of them.
  int64_t columns;
  int64_t first_input;           ///< The group's first input channel.
  microkernels::Matrix weights;  ///< A row for each input channel of each tap.
  const void* bias;
};

/// A stride for rows of so many channels, of which a kernel reads the same few in many rows. Whole multiples
/// of 512 bytes apart, they would compete for a few sets of the cache.
inline int64_t SpreadStride(int64_t channels) { return channels % 128 == 0 ? channels + 16 : channels; }

/// Whether each output channel reads only the input channel of its number.
inline bool IsDepthwise(int64_t groups, int64_t group_inputs, int64_t group_outputs) {
  return groups > 1 && group_inputs == 1 && group_outputs == 1;
}

/// Holds float32 for 16-bit floats. It is the same for every algorithm and every size of image.
class Filters {
 public:
  /// `weights` is [outputs, inputs / groups, kernel...], or if transposed [inputs, outputs / groups,
  /// kernel...]. `bias` may have no type. Their shapes must have been checked.
  Filters(const runtime::TensorView& weights, const runtime::TensorView& bias, int64_t groups,
          bool is_transposed, runtime::InstructionSet instruction_set, runtime::Team team = {});

  int32_t type() const { return packed_.element_type(); }
  runtime::InstructionSet instruction_set() const { return instruction_set_; }
  const microkernels::ConvolutionMicrokernel& kernel() const { return *kernel_; }
  int64_t groups() const { return groups_; }
  int64_t group_inputs() const { return group_inputs_; }
  int64_t group_outputs() const { return group_outputs_; }
  int64_t inputs() const { return groups_ * group_inputs_; }
  int64_t outputs() const { return groups_ * group_outputs_; }
  int64_t taps() const { return taps_; }

  /// If so, there is one strip, of all channels, with a row for each tap.
  bool is_depthwise() const { return is_depthwise_; }

  /// Whether multiplying zeros of the padding changes no total: every weight is finite, and no bias is -0.
  /// It is only found out for a depthwise convolution.
  bool ignores_zeros() const { return ignores_zeros_; }

  int64_t group_strips() const { return group_strips_; }
  int64_t strips() const { return is_depthwise_ ? 1 : groups_ * group_strips_; }
  FilterStrip Strip(int64_t index) const;

  /// For a depthwise convolution: one channel of its strip.
  FilterStrip Channel(int64_t index) const;

  /// For a transposed convolution with few outputs in a group, whose strips are mostly padding: its weights
  /// as [inputs, outputs / groups, taps]. Otherwise null.
  const void* dense_weights() const { return dense_.size() > 0 ? dense_.data() : nullptr; }

  /// The output channels of these strips.
  Interval ColumnsOf(Interval strips) const;

 private:
  runtime::InstructionSet instruction_set_;
  const microkernels::ConvolutionMicrokernel* kernel_;
  int64_t groups_;
  int64_t group_inputs_;
  int64_t group_outputs_;
  int64_t taps_;
  bool is_depthwise_;
  bool ignores_zeros_ = false;
  int64_t group_vectors_;
  int64_t group_strips_;
  /// The first column of each strip of a group, and then their end.
  std::vector<int64_t> strip_starts_ = {0};
  runtime::Tensor packed_;  ///< The strips, each as its bias and then its weights.
  runtime::Tensor dense_;
};

}  // namespace opweave::routines
