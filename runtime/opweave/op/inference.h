// Type and shape inference, for operators of every kind.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"

namespace opweave::ops {

/// What is known of a tensor before it is computed. Nothing is known of a sequence or an optional.
struct Facts {
  int32_t element_type = runtime::kUndefinedType;
  std::optional<runtime::Shape> shape = {};   ///< Its lengths may be unknown, as op/dims.h describes.
  const runtime::Tensor* constant = nullptr;  ///< Dense, on the CPU, and of that type and shape.
};

/// The facts of a call's outputs. `inputs` has each of the row's, with null for one that is left out, and
/// their types must be ones that it takes. Throws only for arguments that can never run. Of a routine without
/// shape inference, such as a body, only the types may be known.
std::vector<Facts> Infer(const runtime::OperatorRow& row, std::span<const Facts* const> inputs,
                         const runtime::AttributeValue* attributes, size_t output_count);

}  // namespace opweave::ops
