// The keys and values that attention keeps between calls.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// The past and the fresh keys or values together, in the output `present` or else in `spare`.
inline Window FillCache(const Context& context, const TensorView& past, const Window& fresh, Outputs& outputs,
                        size_t present, Tensor& spare) {
  const bool has_past = past.element_type != kUndefinedType;
  if (!has_past && !outputs.Wants(present)) return fresh;
  const TensorView parts[] = {past, fresh.view()};
  if (outputs.Wants(present))
    return Window(outputs.Join(present, std::span(parts).subspan(has_past ? 0 : 1), 2));
  const Dims shape = outputs.ShapeOf(present);
  spare = context.NewTensor(past.element_type, shape);
  JoinInto(parts, 2, false, spare.view(), context.TeamFor(spare.view()));
  return Window(spare.view());
}

}  // namespace opweave::ops
