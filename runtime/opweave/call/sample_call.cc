#include "opweave/call/sample_call.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "opweave/base/convert.h"
#include "opweave/base/sample_data.h"
#include "opweave/call/checks.h"

namespace opweave::runtime {

namespace {

/// The length of the dimensions that grow, at which the first input that has one gets about that many
/// elements. An input whose values grow stands for the shape that it lists. Two such dimensions make a
/// square.
int64_t GrowingLength(List<SampleRow> rows, int64_t elements) {
  for (const SampleRow& row : rows) {
    if (row.holds_indices) continue;
    const bool lists_shape = std::ranges::count(row.values, SampleRow::kGrowing) > 0;
    int64_t fixed = 1;
    int growing = 0;
    for (const int64_t dim : lists_shape ? row.values : row.shape) {
      growing += dim < 0 ? 1 : 0;
      fixed *= dim < 0 ? 1 : dim;
    }
    if (growing == 0) continue;
    const int64_t product = DivideUp(elements, fixed);
    return growing == 1 ? product
                        : std::llround(std::ceil(std::pow(static_cast<double>(product), 1.0 / growing)));
  }
  return 0;
}

/// For an input whose type the variant leaves open.
int32_t OpenSampleType(uint32_t allowed_types, int32_t main_type) {
  if (allowed_types == TypeSet(kInt32, kInt64)) return kInt64;
  return (allowed_types & TypeSet(main_type)) != 0 ? main_type : std::countr_zero(allowed_types);
}

std::vector<SampleInput> RoutineSample(List<SampleRow> rows, int64_t elements) {
  const int64_t growing = GrowingLength(rows, elements);
  std::vector<SampleInput> inputs;
  for (const SampleRow& row : rows) {
    SampleInput& input = inputs.emplace_back(
        SampleInput{{row.shape.begin(), row.shape.end()}, {row.values.begin(), row.values.end()}});
    std::ranges::replace(input.shape, int64_t{-1}, growing);
    std::ranges::replace(input.values, SampleRow::kGrowing, growing);
    if (!row.holds_indices) continue;
    input.values.resize(ElementCount(input.shape));
    std::mt19937_64 random(0);
    for (int64_t& index : input.values)
      index = static_cast<int64_t>(random() % std::max<int64_t>(growing, 1));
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
    for (const SampleAttribute& given : row.routine->sample_attributes)
      attributes[given.position] =
          row.attributes[given.position].is_array() ? ArrayValue(given.array) : given.value;
    const List<SampleRow> sample = elements == kLargeSample ? row.routine->large_sample : row.routine->sample;
    inputs = RoutineSample(sample, elements);
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (input_types[input] == kUndefinedType)
        input_types[input] = OpenSampleType(row.inputs[input].allowed_types, variant.main_type);
      if (!sample[input].given) input_types[input] = kUndefinedType;
    }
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
    if (values.empty()) {
      tensors[input] = SampleTensor(input_types[input], shape, input);
    } else {
      VisitElementType(
          input_types[input], [&, &shape = shape, &values = values]<class T>(std::type_identity<T>) {
            if constexpr (!std::is_same_v<T, std::string>) {
              tensors[input] = Tensor(input_types[input], shape);
              std::ranges::transform(values, tensors[input].view().as<T>(), scalar::Convert<T, int64_t>);
            }
          });
    }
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
