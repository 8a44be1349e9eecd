#include "opweave/call/sample_call.h"

#include <algorithm>

#include "opweave/base/sample_data.h"
#include "opweave/call/checks.h"

namespace opweave::runtime {

namespace {

/// The first input that grows gets about that many elements.
std::vector<SampleInput> RoutineSample(List<SampleRow> rows, int64_t elements) {
  std::vector<SampleInput> inputs;
  int64_t growing = 0;
  for (const SampleRow& row : rows) {
    SampleInput& input = inputs.emplace_back(
        SampleInput{{row.shape.begin(), row.shape.end()}, {row.values.begin(), row.values.end()}});
    if (growing == 0 && ElementCount(input.shape) < 0)
      growing = DivideUp(elements, -ElementCount(input.shape));
    std::replace(input.shape.begin(), input.shape.end(), int64_t{-1}, growing);
  }
  return inputs;
}

}  // namespace

SampleShapes::SampleShapes(const OperatorRow& row, const VariantRow& variant, int64_t elements)
    : input_types(variant.types, variant.types + row.inputs.size()) {
  for (const AttributeRow& attribute : row.attributes) {
    attributes.push_back(attribute.sets_operand >= 0 ? AttributeValue{variant.types[attribute.sets_operand]}
                                                     : DefaultValue(attribute));
  }
  if (row.routine != nullptr) {
    const List<SampleRow> sample = elements == kLargeSample ? row.routine->large_sample : row.routine->sample;
    inputs = RoutineSample(sample, elements);
    for (size_t input = 0; input < inputs.size(); ++input) {
      const bool is_index = row.inputs[input].allowed_types == TypeSet(kInt32, kInt64);
      if (input_types[input] == kUndefinedType) input_types[input] = is_index ? kInt64 : variant.main_type;
      if (!sample[input].given) input_types[input] = kUndefinedType;
    }
  } else if (row.rule != nullptr) {
    inputs = row.rule->sample_inputs(elements);
  } else {
    const List<int32_t> permutation = row.transpose.permutation;
    const bool transposes = row.transpose.when < 0 || attributes[row.transpose.when].integer != 0;
    Shape shape(std::max<size_t>(transposes ? permutation.size() : 0, 1), 1);
    shape[shape.size() > 1 ? permutation[shape.size() - 1] : 0] = elements;
    inputs.assign(row.inputs.size(), {shape});
  }
}

std::vector<Tensor> SampleShapes::MakeInputs() const {
  std::vector<Tensor> tensors(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    const auto& [shape, values] = inputs[input];
    if (input_types[input] == kUndefinedType) continue;
    tensors[input] = values.empty() ? SampleTensor(input_types[input], shape, input)
                                    : Tensor::From<int64_t>(shape, values);
  }
  return tensors;
}

SampleCall::SampleCall(const BoundOperator& bound, const VariantRow& variant, int64_t elements,
                       Tensor (*place)(const Tensor&))
    : input_count_(bound.row().inputs.size()) {
  const OperatorRow& row = bound.row();
  const SampleShapes shapes(row, variant, elements);
  attributes_ = shapes.attributes;
  tensors_ = shapes.MakeInputs();
  tensors_.resize(input_count_ + RequiredOutputs(row));
  for (size_t input = 0; input < input_count_; ++input) {
    if (place != nullptr && !row.inputs[input].host) tensors_[input] = place(tensors_[input]);
    views_.push_back(tensors_[input].view());
  }
  bound.RunIntoNew(views_, attributes_.data(), std::span(tensors_).subspan(input_count_));
  for (const Tensor& output : std::span(tensors_).subspan(input_count_)) views_.push_back(output.view());
  for (const Tensor& tensor : tensors_) bytes_ += static_cast<int64_t>(tensor.size_bytes());
}

}  // namespace opweave::runtime
