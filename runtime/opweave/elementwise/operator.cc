#include "opweave/elementwise/operator.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/elementwise/blocks.h"
#include "opweave/elementwise/checks.h"

namespace opweave::runtime {

ElementwiseOperator::ElementwiseOperator(const OperatorRow& row, InstructionSet instruction_set,
                                         Executor* executor, std::vector<ElementwiseTuning> tuning,
                                         int64_t opset)
    : row_(&row),
      loops_(row.loops[static_cast<size_t>(instruction_set)]),
      executor_(executor),
      tuning_(std::move(tuning)),
      opset_(opset) {
  if (loops_ == nullptr) Fail(row.name, " was not compiled for the chosen instruction set");
  if (tuning_.size() != row.variants.size()) Fail(row.name, " needs tuning values for each of its variants");
}

const VariantRow& ElementwiseOperator::SelectVariant(Views inputs) const {
  if (inputs.size() != row_->inputs.size()) FailOperandCount("input", row_->inputs, inputs.size());
  for (const VariantRow& variant : row_->variants) {
    size_t matched = 0;
    while (matched < inputs.size() && inputs[matched].element_type == variant.types[matched]) ++matched;
    if (matched < inputs.size()) continue;
    if (variant.since > opset_) {
      Fail(ElementTypeName(variant.main_type), " needs opset ", variant.since, " or later, not ", opset_);
    }
    return variant;
  }
  FailInputTypes(*row_, inputs);
}

std::span<const int32_t> ElementwiseOperator::Permutation(const AttributeValue* attributes) const {
  const TransposeRow& transpose = row_->transpose;
  if (transpose.when >= 0 && attributes[transpose.when].integer == 0) return {};
  return {transpose.permutation.begin(), transpose.permutation.size()};
}

FixedShape ElementwiseOperator::OutputShape(Views inputs, const AttributeValue* attributes,
                                            size_t output) const {
  FixedShape shape = BroadcastShape(*row_, inputs, row_->outputs[output].depends_on);
  const auto permutation = Permutation(attributes);
  if (permutation.empty()) return shape;
  if (shape.rank != permutation.size()) {
    const int32_t when = row_->transpose.when;
    Fail(when >= 0 ? row_->attributes[when].name : "the transposition", " needs a result of rank ",
         permutation.size(), ", but the inputs give ", ShapeText(shape.view()));
  }
  int64_t permuted[kMaxRank];
  for (size_t axis = 0; axis < shape.rank; ++axis) permuted[axis] = shape.dims[permutation[axis]];
  std::copy_n(permuted, shape.rank, shape.dims);
  return shape;
}

void ElementwiseOperator::Run(Views inputs, const AttributeValue* attributes, Views outputs) const {
  const VariantRow& variant = SelectVariant(inputs);
  if (outputs.size() != row_->outputs.size()) FailOperandCount("output", row_->outputs, outputs.size());
  for (size_t output = 0; output < outputs.size(); ++output) {
    const int32_t expected = variant.types[inputs.size() + output];
    if (outputs[output].element_type != expected) {
      Fail("output ", row_->outputs[output].name, " must be ", ElementTypeName(expected), ", not ",
           ElementTypeName(outputs[output].element_type));
    }
  }
  const size_t index = &variant - row_->variants.begin();
  if (!TryRunSmallDense(index, inputs, attributes, outputs)) RunPlanned(index, inputs, attributes, outputs);
}

/// The short way for the commonest small call: one dense output, and inputs of its shape or of one element.
bool ElementwiseOperator::TryRunSmallDense(size_t variant, Views inputs, const AttributeValue* attributes,
                                           Views outputs) const {
  const TensorView& output = outputs[0];
  const Loop loop = loops_[variant];
  const int64_t count = ElementCount(output.shape());
  if (outputs.size() > 1 || output.strides != nullptr || count < loop.step ||
      !Permutation(attributes).empty()) {
    return false;
  }
  LoopCall call;
  call.held = 0;
  call.stream = false;
  int64_t width[kMaxOperands];
  const auto output_width = static_cast<int64_t>(ElementSize(output.element_type));
  const auto output_begin = reinterpret_cast<intptr_t>(output.data);
  int64_t bytes = count * output_width;
  bool in_place = false;
  for (size_t operand = 0; operand < inputs.size(); ++operand) {
    const TensorView& input = inputs[operand];
    const bool whole = input.strides == nullptr && SameShape(input.shape(), output.shape());
    if (!whole) {
      if (input.rank > output.rank || ElementCount(input.shape()) != 1) return false;
      call.held |= 1U << operand;
    }
    width[operand] = static_cast<int64_t>(ElementSize(input.element_type));
    bytes += count * width[operand];
    call.data[operand] = input.bytes();
    const auto begin = reinterpret_cast<intptr_t>(input.data);
    if (begin < output_begin + count * output_width &&
        output_begin < begin + (whole ? count : 1) * width[operand]) {
      if (!whole || begin != output_begin || width[operand] != output_width) return false;
      in_place = true;
    }
  }
  const ElementwiseTuning& tuning = tuning_[variant];
  if ((row_->outputs[0].depends_on & ~call.held) == 0 || (in_place && (count & (loop.step - 1)) != 0) ||
      (call.held != 0 && row_->broadcast != Broadcast::kMultidirectional) ||
      bytes >= std::min(tuning.parallel_min_bytes, tuning.streaming_min_bytes)) {
    return false;
  }
  call.data[inputs.size()] = output.bytes();
  width[inputs.size()] = output_width;
  call.attributes = attributes;
  call.rows = 1;
  call.columns = count;
  const bool worth_aligning = !in_place && count > 4 * kMaxLoopStep;
  call.align_to = worth_aligning ? OperandToAlign(call, width, inputs.size(), inputs.size() + 1) : -1;
  loop.run(call);
  return true;
}

void ElementwiseOperator::RunPlanned(size_t variant, Views inputs, const AttributeValue* attributes,
                                     Views outputs) const {
  for (size_t output = 0; output < outputs.size(); ++output) {
    const FixedShape expected = OutputShape(inputs, attributes, output);
    if (!SameShape(expected.view(), outputs[output].shape())) {
      Fail("output ", row_->outputs[output].name, " must have shape ", ShapeText(expected.view()), ", not ",
           ShapeText(outputs[output].shape()));
    }
  }
  const auto permutation = Permutation(attributes);
  const bool in_place = CheckOverlaps(*row_, inputs, outputs, /*transposed=*/!permutation.empty());

  // Outputs of one shape share a pass.
  uint32_t done = 0;
  for (size_t first = 0; first < outputs.size(); ++first) {
    const Dims shape = outputs[first].shape();
    if ((done >> first & 1U) != 0 || ElementCount(shape) == 0) continue;
    uint32_t used = 0;
    for (size_t output = first; output < outputs.size(); ++output) {
      if (!SameShape(shape, outputs[output].shape())) continue;
      done |= 1U << output;
      used |= row_->outputs[output].depends_on | 1U << (inputs.size() + output);
    }
    RunPass({loops_[variant], attributes, inputs, outputs, shape, permutation, ~used, in_place},
            tuning_[variant], executor_);
  }
}

void ElementwiseOperator::RunIntoNew(Views inputs, const AttributeValue* attributes,
                                     std::span<Tensor> outputs) const {
  const VariantRow& variant = SelectVariant(inputs);
  if (outputs.size() != row_->outputs.size()) FailOperandCount("output", row_->outputs, outputs.size());
  TensorView views[kMaxOperands];
  for (size_t output = 0; output < outputs.size(); ++output) {
    const FixedShape shape = OutputShape(inputs, attributes, output);
    outputs[output] =
        Tensor(variant.types[inputs.size() + output], Shape(shape.dims, shape.dims + shape.rank));
    views[output] = outputs[output].view();
  }
  Run(inputs, attributes, {views, outputs.size()});
}

}  // namespace opweave::runtime
