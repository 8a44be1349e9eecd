#pragma once

#include <vector>

#include "opweave/call/bound_operator.h"

namespace opweave::runtime {

/// As a number of elements, this asks for a routine's `large_sample`.
inline constexpr int64_t kLargeSample = -1;

/// An input for a benchmark. Its values are arbitrary unless they are given here.
struct SampleInput {
  Shape shape;
  std::vector<int64_t> values = {};
};

/// The shapes of a typical call that works on at least that many elements, and not many more. Elementwise
/// operands are dense and of one shape.
struct SampleShapes {
  SampleShapes(const OperatorRow& row, const VariantRow& variant, int64_t elements);

  std::vector<SampleInput> inputs;
  std::vector<int32_t> input_types;        ///< kUndefinedType for an input that is left out.
  std::vector<AttributeValue> attributes;  ///< The defaults.

  /// The inputs, with values that depend on nothing else.
  std::vector<Tensor> MakeInputs() const;
};

/// Such a call with its data, for benchmarks.
class SampleCall {
 public:
  /// `place(tensor)` moves each input that does not stay on the host to where `bound` needs it.
  SampleCall(const BoundOperator& bound, const VariantRow& variant, int64_t elements,
             Tensor (*place)(const Tensor&) = nullptr);

  void Run(const BoundOperator& bound) const {
    const std::span<const TensorView> views(views_);
    bound.Run(views.first(input_count_), attributes_.data(), views.subspan(input_count_));
  }

  std::span<const Tensor> outputs() const { return std::span(tensors_).subspan(input_count_); }

  /// The size of all operands together.
  int64_t bytes() const { return bytes_; }

 private:
  size_t input_count_;
  int64_t bytes_ = 0;
  std::vector<Tensor> tensors_;
  std::vector<TensorView> views_;
  std::vector<AttributeValue> attributes_;
};

}  // namespace opweave::runtime
