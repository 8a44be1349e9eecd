// Runs a recurrent layer over its sequences.
#pragma once

#include "opweave/op/context.h"
#include "opweave/routines/recurrence/weights.h"

namespace opweave::routines {

struct RecurrentDirection {
  const RecurrentWeights* weights;
  microkernels::CellSettings settings;
  bool is_reversed;
};

/// The views may have any strides, and all but x may have no type. There must be a sequence and a hidden
/// unit.
struct RecurrentLayer {
  std::span<const RecurrentDirection> directions;
  runtime::TensorView x;        ///< [steps, batch, inputs]
  runtime::TensorView lengths;  ///< int32, from 0 to `steps`.
  runtime::TensorView first_h;  ///< [directions, batch, hidden], as the other states are.
  runtime::TensorView first_c;
  runtime::TensorView y;  ///< [steps, directions, batch, hidden]
  runtime::TensorView last_h;
  runtime::TensorView last_c;
};

void RunRecurrentLayer(const ops::Context& context, const RecurrentLayer& layer);

}  // namespace opweave::routines
