#include "opweave/elementwise/operator.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/elementwise/blocks.h"
#include "opweave/elementwise/checks.h"

namespace opweave::runtime {

ElementwiseOperator::ElementwiseOperator(const OperatorRow& row, InstructionSet instruction_set,
                                         Executor* executor, const std::vector<ElementwiseTuning>& tuning,
                                         int64_t opset)
    : row_(&row), executor_(executor), variants_(row.variants.size()), opset_(opset) {
  const Loop* loops = row.loops[static_cast<size_t>(instruction_set)];
  if (loops == nullptr) Fail(row.name, " was not compiled for the chosen instruction set");
  if (tuning.size() != variants_.size()) Fail(row.name, " needs tuning values for each of its variants");
  for (size_t index = 0; index < variants_.size(); ++index) {
    Prepared& variant = variants_[index];
    variant.loop = loops[index];
    variant.tuning = tuning[index];
    int64_t total_width = 0;
    for (size_t operand = 0; operand < row.inputs.size() + row.outputs.size(); ++operand) {
      variant.width[operand] = static_cast<uint8_t>(ElementSize(row.variants[index].types[operand]));
      total_width += variant.width[operand];
      if (variant.width[operand] >= variant.width[variant.align_to])
        variant.align_to = static_cast<int32_t>(operand);
    }
    const int64_t small_bytes =
        std::min({variant.tuning.parallel_min_bytes, variant.tuning.streaming_min_bytes, kPrefetchMinBytes});
    variant.small_limit = row.outputs.size() == 1 ? small_bytes / std::max<int64_t>(total_width, 1) : 0;
  }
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
  const Prepared& prepared = variants_[&variant - row_->variants.begin()];
  if (!TryRunSmallDense(prepared, inputs, attributes, outputs))
    RunPlanned(prepared, inputs, attributes, outputs);
}

/// The short way for the commonest small call: one dense output, and inputs of its shape or of one element.
inline bool ElementwiseOperator::TryRunSmallDense(const Prepared& variant, Views inputs,
                                                  const AttributeValue* attributes, Views outputs) const {
  const TensorView& output = outputs[0];
  const int64_t count = ElementCount(output.shape());
  if (count >= variant.small_limit || count < variant.loop.step || output.strides != nullptr ||
      !Permutation(attributes).empty()) {
    return false;
  }
  const size_t output_bytes = count * variant.width[inputs.size()];
  LoopCall call;
  uint32_t held = 0;
  int32_t align_to = variant.align_to;
  for (size_t operand = 0; operand < inputs.size(); ++operand) {
    const TensorView& input = inputs[operand];
    size_t bytes = variant.width[operand];
    if (input.strides == nullptr && SameShape(input.shape(), output.shape())) {
      bytes *= count;
    } else {
      held |= 1U << operand;
      if (input.rank > output.rank || ElementCount(input.shape()) != 1 ||
          (row_->outputs[0].depends_on & ~held) == 0 || row_->broadcast != Broadcast::kMultidirectional) {
        return false;
      }
    }
    if (RangesOverlap(input.data, bytes, output.data, output_bytes)) {
      const bool in_place = input.data == output.data && bytes == output_bytes && (held >> operand) == 0;
      if (!in_place || (count & (variant.loop.step - 1)) != 0) return false;
      align_to = -1;
    }
    call.data[operand] = input.bytes();
  }
  call.data[inputs.size()] = output.bytes();
  call.attributes = attributes;
  call.rows = 1;
  call.columns = count;
  call.held = held;
  call.align_to = align_to;
  call.stream = false;
  call.prefetch = false;
  variant.loop.run(call);
  return true;
}

[[gnu::noinline]] void ElementwiseOperator::RunPlanned(const Prepared& variant, Views inputs,
                                                       const AttributeValue* attributes,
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
    RunPass({variant.loop, attributes, inputs, outputs, shape, permutation, ~used, in_place}, variant.tuning,
            executor_);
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
