#include "opweave/call/bound_operator.h"

#include <algorithm>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/call/checks.h"
#include "opweave/pipeline/alignment.h"
#include "opweave/pipeline/blocks.h"
#include "opweave/pipeline/dense_run.h"

namespace opweave::runtime {

int64_t BytesPerElement(const OperatorRow& row, const VariantRow& variant) {
  if (row.routine != nullptr) {
    const int32_t written =
        row.routine->streams ? variant.types[row.inputs.size()] : int32_t{variant.main_type};
    return static_cast<int64_t>(ElementSize(variant.main_type) + ElementSize(written));
  }
  size_t bytes = 0;
  for (size_t operand = 0; operand < row.inputs.size() + row.outputs.size(); ++operand) {
    bytes += ElementSize(variant.types[operand]);
  }
  return static_cast<int64_t>(bytes);
}

BoundOperator::BoundOperator(const OperatorRow& row, int64_t opset)
    : row_(&row), variants_(row.variants.size()), opset_(opset) {
  has_open_inputs_ =
      row.routine == nullptr && std::any_of(row.inputs.begin(), row.inputs.end(),
                                            [](const OperandRow& input) { return input.optional; });
  for (size_t index = 0; index < row.attributes.size(); ++index) {
    if (row.attributes[index].sets_operand >= 0) type_attribute_ = static_cast<int32_t>(index);
  }
  for (size_t index = variants_.size(); index-- > 0;) first_variant_[row.variants[index].types[0]] = index;
}

BoundOperator::BoundOperator(const OperatorRow& row, const DeviceBackend& backend,
                             const std::vector<CudaTuning>& tuning, int64_t opset)
    : BoundOperator(row, opset) {
  backend_ = &backend;
  for (size_t index = 0; index < variants_.size(); ++index) {
    variants_[index].loop.step = kMaxLoopStep;
    variants_[index].device_kernel = backend.Find(row, index);
    variants_[index].device_tuning = tuning.at(index);
  }
}

BoundOperator::BoundOperator(const OperatorRow& row, InstructionSet instruction_set, Executor* executor,
                             const std::vector<CpuTuning>& tuning, int64_t opset)
    : BoundOperator(row, opset) {
  executor_ = executor;
  instruction_set_ = instruction_set;
  const Routine portable = row.routine != nullptr ? row.routine->run : nullptr;
  const Loop* loops = WidestUpTo(instruction_set, row.loops);
  if (loops == nullptr && portable == nullptr) Fail(row.name, " was compiled without its loops");
  if (tuning.size() != variants_.size()) Fail(row.name, " needs tuning values for each of its variants");
  for (size_t index = 0; index < variants_.size(); ++index) {
    Prepared& variant = variants_[index];
    variant.loop = portable != nullptr ? Loop{.routine = portable} : loops[index];
    if (variant.loop.run == nullptr && row.routine == nullptr)
      variant.loop = row.loops[static_cast<size_t>(InstructionSet::kBaseline)][index];
    variant.tuning = tuning[index];
    if (row.routine != nullptr) continue;
    for (size_t operand = 0; operand < row.inputs.size() + row.outputs.size(); ++operand) {
      variant.width[operand] = static_cast<uint8_t>(ElementSize(row.variants[index].types[operand]));
      if (variant.width[operand] >= variant.width[variant.align_to])
        variant.align_to = static_cast<int32_t>(operand);
    }
    variant.element_bytes = BytesPerElement(row, row.variants[index]);
    int64_t small_bytes = std::min(variant.tuning.streaming_min_bytes, kPrefetchMinBytes);
    // Threads that copy text must join the caller's memory budget, which the planner sees to.
    if (variant.loop.step == 1) small_bytes = std::min(small_bytes, variant.tuning.parallel_min_bytes);
    variant.small_limit = row.outputs.size() == 1 ? small_bytes / variant.element_bytes : 0;
  }
}

inline bool BoundOperator::Takes(const VariantRow& variant, Views inputs) const {
  for (size_t input = 0; input < inputs.size(); ++input) {
    const size_t position = std::min(input, row_->inputs.size() - 1);
    const int32_t type = inputs[input].element_type;
    if (type == variant.types[position] && type != kUndefinedType) continue;
    const OperandRow& operand = row_->inputs[position];
    if (type == kUndefinedType ? !MayLackView(operand, inputs.size() - position) : !LeavesOpen(operand, type))
      return false;
  }
  return true;
}

const VariantRow& BoundOperator::SelectVariant(Views inputs, const AttributeValue* attributes) const {
  if (inputs.size() != row_->inputs.size()) CheckInputCount(*row_, inputs.size());
  const size_t first_type = inputs.empty() ? 0 : inputs[0].element_type;
  const size_t start = first_type > 0 && first_type < first_variant_.size() ? first_variant_[first_type] : 0;
  const AttributeRow* chooser = type_attribute_ >= 0 ? &row_->attributes[type_attribute_] : nullptr;
  bool inputs_fit = false;
  for (const VariantRow& variant : std::span(row_->variants.begin() + start, row_->variants.end())) {
    if (!Takes(variant, inputs)) continue;
    inputs_fit = true;
    if (chooser != nullptr && variant.types[chooser->sets_operand] != attributes[type_attribute_].integer)
      continue;
    if (variant.since > opset_) {
      Fail(ElementTypeName(variant.main_type), " needs opset ", variant.since, " or later, not ", opset_);
    }
    return variant;
  }
  if (!inputs_fit) FailInputTypes(*row_, inputs);
  Fail("attribute '", chooser->name, "' cannot be ",
       ElementTypeName(static_cast<int32_t>(attributes[type_attribute_].integer)));
}

std::span<const int32_t> BoundOperator::Permutation(const AttributeValue* attributes) const {
  const TransposeRow& transpose = row_->transpose;
  if (transpose.when >= 0 && attributes[transpose.when].integer == 0) return {};
  return {transpose.permutation.begin(), transpose.permutation.size()};
}

bool BoundOperator::IsBrief(const VariantRow& variant, int64_t elements) const {
  constexpr int64_t kAlwaysBrief = 512;
  const Prepared& prepared = variants_[IndexOf(variant)];
  // The spec's threshold reflects the formula's cost; a tuned one may also reflect slow threads.
  return elements < kAlwaysBrief ||
         (elements < prepared.small_limit && prepared.loop.step > 1 &&
          elements * prepared.element_bytes < row_->tuning->cpu.defaults.parallel_min_bytes);
}

FixedShape BoundOperator::OutputShape(Views inputs, const AttributeValue* attributes, size_t output) const {
  if (row_->routine != nullptr) return InferredShape(inputs, attributes, output);
  FixedShape shape;
  BroadcastInputs(*row_, inputs, row_->outputs[output].depends_on, shape);
  CheckedElementCount(shape.view());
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

void BoundOperator::Run(Views inputs, const AttributeValue* attributes, Views outputs) const {
  if (row_->routine != nullptr) return RunRoutine(inputs, nullptr, attributes, {}, {.targets = outputs});
  const VariantRow& variant = SelectVariant(inputs, attributes);
  if (outputs.size() != row_->outputs.size()) CheckOutputCount(*row_, outputs.size());
  for (size_t output = 0; output < outputs.size(); ++output) {
    const int32_t expected = variant.types[row_->inputs.size() + output];
    if (outputs[output].element_type != expected) {
      Fail("output ", row_->outputs[output].name, " must be ", ElementTypeName(expected), ", not ",
           ElementTypeName(outputs[output].element_type));
    }
  }
  RunVariant(variant, inputs, attributes, outputs);
}

void BoundOperator::RunVariant(const VariantRow& variant, Views inputs, const AttributeValue* attributes,
                               Views outputs) const {
  if (backend_ != nullptr && row_->link != nullptr) return LaunchInLibrary(inputs, attributes, outputs);
  if (has_open_inputs_) return RunWithOpenInputs(variant, inputs, attributes, outputs);
  if (!TryRunSmallDense(variants_[IndexOf(variant)], inputs, attributes, outputs))
    CheckAndRun(IndexOf(variant), inputs, attributes, outputs);
}

/// The short way for the commonest small call: one dense output, and inputs of its shape or of one element.
bool BoundOperator::TryRunSmallDense(const Prepared& variant, Views inputs, const AttributeValue* attributes,
                                     Views outputs) const {
  const TensorView& output = outputs[0];
  const int64_t count = ElementCount(output.shape());
  if (count >= variant.small_limit || count == 0 || output.strides != nullptr ||
      output.device != Device::kCpu || !Permutation(attributes).empty()) {
    return false;
  }
  const size_t output_bytes = count * variant.width[inputs.size()];
  LoopCall call;
  uint32_t held = 0;
  int32_t align_to = variant.align_to;
  for (size_t operand = 0; operand < inputs.size(); ++operand) {
    const TensorView& input = inputs[operand];
    if (input.device != Device::kCpu) return false;
    size_t bytes = variant.width[operand];
    if ((row_->outputs[0].depends_on >> operand & 1U) == 0) return false;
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
      if (!in_place) return false;
      align_to = -1;
    }
    call.data[operand] = input.bytes();
  }
  call.data[inputs.size()] = output.bytes();
  call.attributes = attributes;
  call.held = held;
  // The choice costs a short call more than it saves.
  constexpr size_t kFewestBytesToChoose = 4096;
  const std::span<const uint8_t> widths(variant.width, inputs.size() + 1);
  call.align_to =
      align_to >= 0 && output_bytes >= kFewestBytesToChoose ? OperandToAlign(call, widths) : align_to;
  if (const int64_t tasks = TaskCount(count * variant.element_bytes, variant.tuning, executor_); tasks > 1) {
    RunDenseInParallel(variant.loop, call, widths, count, tasks, *executor_);
  } else {
    RunDense(variant.loop, call, widths, inputs.size(), count);
  }
  return true;
}

[[gnu::noinline]] void BoundOperator::CheckAndRun(size_t variant, Views inputs,
                                                  const AttributeValue* attributes, Views outputs) const {
  if (backend_ != nullptr && variants_[variant].device_kernel == nullptr) {
    Fail("there is no CUDA kernel for ", ElementTypeName(row_->variants[variant].main_type),
         row_->runs_on_cuda ? "" : "; the spec does not say 'cuda: true'");
  }
  CheckDevices(*row_, inputs, outputs, device());
  for (size_t output = 0; output < outputs.size(); ++output)
    CheckOutputShape(row_->outputs[output], outputs[output], OutputShape(inputs, attributes, output).view());
  const bool in_place = CheckOverlaps(*row_, inputs, outputs, !Permutation(attributes).empty());
  RunPasses(variants_[variant], inputs, attributes, outputs, in_place);
}

/// Outputs of one shape share a pass.
void BoundOperator::RunPasses(const Prepared& variant, Views inputs, const AttributeValue* attributes,
                              Views outputs, bool in_place) const {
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
    const Pass pass{variant.loop, attributes, inputs, outputs, shape, Permutation(attributes),
                    ~used,        in_place};
    if (backend_ != nullptr) {
      backend_->Launch(variant.device_kernel, pass, variant.device_tuning);
    } else {
      RunPass(pass, variant.tuning, executor_);
    }
  }
}

Tensor BoundOperator::Allocate(int32_t element_type, Dims shape, Device where) const {
  Shape dims(shape.begin(), shape.end());
  return where == Device::kCpu ? Tensor(element_type, std::move(dims))
                               : backend_->Allocate(element_type, std::move(dims));
}

void BoundOperator::RunIntoNew(Views inputs, const AttributeValue* attributes,
                               std::span<Tensor> outputs) const {
  CheckOutputCount(*row_, outputs.size());
  if (row_->routine != nullptr) {
    std::vector<Value> results(outputs.size());
    RunRoutine(inputs, nullptr, attributes, {}, {.results = &results});
    for (size_t output = 0; output < outputs.size(); ++output) outputs[output] = results[output].tensor();
    return;
  }
  const VariantRow& variant = SelectVariant(inputs, attributes);
  TensorView views[kMaxOperands];
  for (size_t output = 0; output < outputs.size(); ++output) {
    outputs[output] = NewOutput(variant, inputs, attributes, output);
    views[output] = outputs[output].view();
  }
  RunVariant(variant, inputs, attributes, {views, outputs.size()});
}

Tensor BoundOperator::NewOutput(const VariantRow& variant, Views inputs, const AttributeValue* attributes,
                                size_t output) const {
  const int32_t type = variant.types[row_->inputs.size() + output];
  return Allocate(type, OutputShape(inputs, attributes, output).view(),
                  type == kString ? Device::kCpu : device());
}

}  // namespace opweave::runtime
