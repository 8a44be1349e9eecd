#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// For an operator that cannot do without its State. Outside a model, it is made for the one call.
template <class Op>
std::shared_ptr<const typename Op::State> StateOrNew(const Context& context, const typename Op::State* state,
                                                     const typename Op::Attributes& attributes,
                                                     const Inputs& inputs) {
  if (state != nullptr) return {std::shared_ptr<void>(), state};
  return Op::Prepare(context.instruction_set(), attributes, inputs);
}

}  // namespace opweave::ops
