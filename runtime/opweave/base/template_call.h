// How the runtime calls the handwritten body of an operator that is not elementwise.
#pragma once

#include <span>
#include <vector>

#include "opweave/base/executor.h"
#include "opweave/base/operator_row.h"
#include "opweave/base/tensor.h"

namespace opweave::runtime {

/// A checked call. Operands are dense, and the output, which may be empty, overlaps no input. An optional
/// input that is left out has the type kUndefinedType.
struct TemplateCall {
  const TensorView* inputs;
  TensorView output;
  const AttributeValue* attributes;
  Team team;
  bool stream;  ///< Whether stores should bypass the cache.
};

/// An input for a benchmark. Its values are arbitrary unless they are given here.
struct SampleInput {
  Shape shape;
  std::vector<int64_t> values = {};
};

/// The part of a template that is the same on every device.
struct TemplateRule {
  /// Checks the inputs' shapes, and the values of those that stay on the host.
  void (*output_shape)(std::span<const TensorView> inputs, FixedShape& shape);

  /// Typical inputs for an output of at least that many elements, and not many more.
  std::vector<SampleInput> (*sample_inputs)(int64_t elements);
  bool takes_unknown_lengths = false;  ///< Whether `output_shape` does, as op/dims.h describes them.
};

}  // namespace opweave::runtime
