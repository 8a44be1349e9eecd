#pragma once

#include <vector>

#include "opweave/base/sample_data.h"
#include "opweave/elementwise/operator.h"

namespace opweave::bench {

/// Operands of equal shape and default attributes for one variant.
class DenseCall {
 public:
  DenseCall(const runtime::OperatorRow& row, const runtime::VariantRow& variant, int64_t elements)
      : input_count_(row.inputs.size()) {
    runtime::Shape shape(std::max<size_t>(row.transpose.when < 0 ? row.transpose.permutation.size() : 0, 1),
                         1);
    shape.back() = elements;
    for (size_t operand = 0; operand < input_count_ + row.outputs.size(); ++operand) {
      tensors_.push_back(runtime::SampleTensor(variant.types[operand], shape, operand));
      bytes_ += static_cast<int64_t>(tensors_.back().size_bytes());
    }
    for (const runtime::Tensor& tensor : tensors_) views_.push_back(tensor.view());
    for (const runtime::AttributeRow& attribute : row.attributes)
      attributes_.push_back(attribute.default_value);
  }

  void Run(const runtime::ElementwiseOperator& bound) const {
    const std::span<const runtime::TensorView> views(views_);
    bound.Run(views.first(input_count_), attributes_.data(), views.subspan(input_count_));
  }

  int64_t bytes() const { return bytes_; }

 private:
  size_t input_count_;
  int64_t bytes_ = 0;
  std::vector<runtime::Tensor> tensors_;
  std::vector<runtime::TensorView> views_;
  std::vector<runtime::AttributeValue> attributes_;
};

}  // namespace opweave::bench
