#include "opweave/call/sample_call.h"

#include <algorithm>

#include "opweave/base/sample_data.h"

namespace opweave::runtime {

SampleShapes::SampleShapes(const OperatorRow& row, int64_t elements) {
  for (const AttributeRow& attribute : row.attributes) attributes.push_back(attribute.default_value);
  if (row.rule == nullptr) {
    const List<int32_t> permutation = row.transpose.permutation;
    const bool transposes = row.transpose.when < 0 || attributes[row.transpose.when].integer != 0;
    Shape shape(std::max<size_t>(transposes ? permutation.size() : 0, 1), 1);
    output = shape;
    output.back() = shape[shape.size() > 1 ? permutation[shape.size() - 1] : 0] = elements;
    inputs.assign(row.inputs.size(), {shape});
    return;
  }
  inputs = row.rule->sample_inputs(elements);
  std::vector<TensorView> views;
  views.reserve(inputs.size());
  for (SampleInput& input : inputs) {
    views.push_back({input.values.data(), input.shape.data(), nullptr,
                     static_cast<uint32_t>(input.shape.size()), kInt64, Device::kCpu});
  }
  FixedShape shape;
  row.rule->output_shape(views, shape);
  output.assign(shape.dims, shape.dims + shape.rank);
}

SampleCall::SampleCall(const OperatorRow& row, const VariantRow& variant, int64_t elements,
                       Tensor (*place)(const Tensor&))
    : input_count_(row.inputs.size()) {
  const SampleShapes shapes(row, elements);
  attributes_ = shapes.attributes;
  for (size_t operand = 0; operand < input_count_ + row.outputs.size(); ++operand) {
    const bool is_input = operand < input_count_;
    const SampleInput sample = is_input ? shapes.inputs[operand] : SampleInput{shapes.output};
    const Tensor tensor = sample.values.empty() ? SampleTensor(variant.types[operand], sample.shape, operand)
                                                : Tensor::From<int64_t>(sample.shape, sample.values);
    tensors_.push_back(place == nullptr || (is_input && row.inputs[operand].host) ? tensor : place(tensor));
    bytes_ += static_cast<int64_t>(tensor.size_bytes());
  }
  for (const Tensor& tensor : tensors_) views_.push_back(tensor.view());
}

}  // namespace opweave::runtime
