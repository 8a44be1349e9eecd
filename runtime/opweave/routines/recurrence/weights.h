// The weights of one direction of a recurrent layer, laid out for its microkernels.
#pragma once

#include "opweave/microkernels/recurrence.h"
#include "opweave/routines/convolution/filters.h"

namespace opweave::routines {

/// As ONNX has them, with an axis of directions. The last two may have no type.
struct RecurrentTensors {
  runtime::TensorView of_input;
  runtime::TensorView of_state;
  runtime::TensorView biases;
  runtime::TensorView peepholes;
};

/// Holds float32 for 16-bit floats. Units past the last have zeros.
class RecurrentWeights {
 public:
  /// The shapes must have been checked, and there must be a hidden unit.
  RecurrentWeights(const RecurrentTensors& tensors, int64_t direction,
                   runtime::InstructionSet instruction_set);

  const microkernels::RecurrenceMicrokernels& kernels() const { return *kernels_; }
  int64_t hidden() const { return hidden_; }
  int64_t blocks() const { return runtime::DivideUp(hidden_, kernels_->block_units); }

  /// A pointwise convolution from a step's input to a row of sums.
  const Filters& of_input() const { return of_input_; }
  /// One strip of the weights of the hidden state: its bias, and then a row for each unit.
  microkernels::Matrix OfState(int64_t strip) const {
    return microkernels::Matrix(of_state_.data(), of_state_.element_type(), kernels_->block_units)
        .From(strip * (1 + hidden_));
  }
  /// Without data if there are none.
  const runtime::Tensor& peepholes() const { return peepholes_; }

 private:
  /// From [gates * hidden, ...] to [blocks * gates * block_units, ...], in the computed type.
  runtime::Tensor InBlocks(const runtime::TensorView& rows) const;
  runtime::Tensor BiasOf(const RecurrentTensors& tensors, int64_t direction, int64_t half) const;

  runtime::InstructionSet instruction_set_;
  const microkernels::RecurrenceMicrokernels* kernels_;
  int64_t hidden_;
  Filters of_input_;
  runtime::Tensor of_state_;
  runtime::Tensor peepholes_;
};

}  // namespace opweave::routines
