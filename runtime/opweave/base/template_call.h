// How the runtime calls the handwritten body of an operator that is not elementwise.
#pragma once

#include <algorithm>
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
  Executor* executor;  ///< Null if the call stays on this thread.
  int64_t tasks;       ///< About how many shares to cut the work into.
  bool stream;         ///< Whether stores should bypass the cache.

  /// Calls body(begin, end) on ranges that together cover 0 to `count`.
  template <class Body>
  void ForRanges(int64_t count, const Body& body) const {
    const int64_t shares = std::min(tasks, count);
    if (executor == nullptr || shares <= 1) return body(int64_t{0}, count);
    const auto start = [&](int64_t share) {
      return count / shares * share + std::min(share, count % shares);
    };
    executor->ParallelFor(shares, [&](size_t share) {
      body(start(static_cast<int64_t>(share)), start(static_cast<int64_t>(share) + 1));
    });
  }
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
};

}  // namespace opweave::runtime
