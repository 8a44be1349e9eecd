// Calls on values, and of routines.
#include <algorithm>
#include <bit>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/base/small_array.h"
#include "opweave/call/bound_operator.h"
#include "opweave/call/checks.h"
#include "opweave/op/inputs.h"
#include "opweave/op/outputs.h"

namespace opweave::runtime {
namespace {

using ViewList = SmallArray<TensorView, kMaxOperands>;

/// The view of a tensor. Any other value has none, and must be of a kind that the operand takes.
TensorView ViewOf(const OperandRow& operand, const Value* value) {
  if (value != nullptr && value->is_tensor() && operand.kind == ValueKind::kTensor) [[likely]]
    return value->tensor().view();
  if (value == nullptr) {
    if (!operand.optional) Fail("input ", operand.name, " is required");
    return {};
  }
  const auto require = [&](bool fits, const char* kind) {
    if (!fits) Fail("input ", operand.name, " must be ", kind, ", not ", value->KindText());
  };
  if (operand.kind == ValueKind::kTensor) require(operand.optional && value->is_nothing(), "a tensor");
  if (operand.kind == ValueKind::kSequence) require(value->is_sequence(), "a sequence");
  if (operand.kind == ValueKind::kMap) require(value->is_map() && !value->map().is_sequence(), "a map");
  if (value->is_sequence() && value->sequence().device() != Device::kCpu)
    Fail("input ", operand.name, " is on ", DeviceName(value->sequence().device()), ", but must be on cpu");
  return value->is_tensor() ? value->tensor().view() : TensorView{};
}

ViewList ViewsOf(const OperatorRow& row, BoundOperator::Values inputs) {
  if (inputs.size() != row.inputs.size()) CheckInputCount(row, inputs.size());
  ViewList list(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input)
    list.span()[input] = ViewOf(InputRow(row, input), inputs[input]);
  return list;
}

/// Lists of indices and the like are always made dense; `takes_strides` is about the operator's data.
bool NeedsDenseCopy(const OperatorRow& row, size_t input, const TensorView& view) {
  if (view.strides == nullptr) return false;
  // A row formula's kernel walks six separate axes, of which a view of the input may add one.
  constexpr size_t kMostStridedAxesOnCuda = 5;
  if (row.routine->is_row_formula)
    return InputRow(row, input).host || (view.device != Device::kCpu && view.rank > kMostStridedAxesOnCuda);
  const bool is_data =
      IsFloatType(view.element_type) || std::string_view(InputRow(row, input).type) == row.inputs[0].type;
  return !(row.routine->takes_strides && is_data);
}

}  // namespace

void BoundOperator::RunOnValues(Values inputs, const AttributeValue* attributes, Views outputs) const {
  ViewList list = ViewsOf(*row_, inputs);
  if (row_->routine == nullptr) return Run(list.span(), attributes, outputs);
  RunRoutine(list.span(), inputs.data(), attributes, {}, {.targets = outputs});
}

/// Finds memory for an output: the caller's destination, or else a disposable input, which is in the cache
/// already, or else its own.
void BoundOperator::MakeResult(const VariantRow& variant, Values inputs, Views views,
                               const AttributeValue* attributes, const NodeOptions& options, size_t output,
                               Tensor& result) const {
  if (backend_ != nullptr) {
    result = NewOutput(variant, views, attributes, output);
    return;
  }
  const int32_t type = variant.types[row_->inputs.size() + output];
  const bool is_elementwise = IsElementwise(attributes);
  const auto make = [&](Dims shape) {
    if (const Destination* given = options.DestinationOf(output);
        given != nullptr && given->Takes(type, shape))
      return result.Share(given->tensor, given->tensor.view());
    for (uint32_t bits = is_elementwise && row_->outputs.size() == 1 ? options.disposable : 0; bits != 0;
         bits &= bits - 1) {
      const Value& input = *inputs[std::countr_zero(bits)];
      if (input.is_tensor() && input.tensor().CanBecome(type, shape))
        return result.Share(input.tensor(), input.tensor().view());
    }
    result.Remake(type, shape);
  };
  const auto is_like_first = [views](const TensorView& view) {
    return SameShape(view.shape(), views[0].shape());
  };
  if (is_elementwise && std::all_of(views.begin() + 1, views.end(), is_like_first))
    return make(views[0].shape());
  make(OutputShape(views, attributes, output).view());
}

void BoundOperator::RunOnValues(Values inputs, const AttributeValue* attributes, std::vector<Value>& results,
                                const NodeOptions& options) const {
  ViewList list = ViewsOf(*row_, inputs);
  const Views views = list.span();
  if (results.empty()) results.resize(RequiredOutputs(*row_));
  if (row_->routine != nullptr)
    return RunRoutine(views, inputs.data(), attributes, options, {.results = &results});

  const VariantRow& variant = SelectVariant(views, attributes);
  if (results.size() != row_->outputs.size()) CheckOutputCount(*row_, results.size());
  TensorView outputs[kMaxOperands];
  for (size_t output = 0; output < results.size(); ++output) {
    MakeResult(variant, inputs, views, attributes, options, output, results[output].AsNewTensor());
    outputs[output] = results[output].tensor().view();
  }
  RunVariant(variant, views, attributes, {outputs, results.size()});
}

Tensor BoundOperator::DenseCopy(const TensorView& view) const {
  if (view.device == Device::kCpu) return Tensor::CopyOf(view);
  Tensor copy = Allocate(view.element_type, view.shape(), view.device);
  backend_->Copy(view, copy.view());
  return copy;
}

FixedShape BoundOperator::InferredShape(Views inputs, const AttributeValue* attributes, size_t output) const {
  CheckDevices(*row_, inputs, {}, device());
  // Inference reads only dense elements on the host.
  ViewList readable(inputs.size());
  std::vector<Tensor> copies;
  for (size_t input = 0; input < inputs.size(); ++input) {
    TensorView& view = readable.span()[input] = inputs[input];
    if (view.strides != nullptr && InputRow(*row_, input).host)
      view = copies.emplace_back(DenseCopy(view)).view();
    if (view.strides != nullptr || view.device != Device::kCpu) view.data = nullptr;
  }
  SmallArray<ops::OutputFacts::Entry, 2> entries(row_->outputs.size());
  ops::OutputFacts facts(entries.span(), row_->outputs.size());
  if (row_->routine->infer != nullptr)
    row_->routine->infer(ops::Inputs(*row_, readable.span()), attributes, facts);
  const ops::OutputFacts::Entry& entry = entries.span()[output];
  if (!entry.has_shape || !ops::IsKnown(entry.shape.view()))
    Fail("only running the operator tells the shape of output ", row_->outputs[output].name);
  return entry.shape;
}

void BoundOperator::RunRoutine(Views inputs, const Value* const* values, const AttributeValue* attributes,
                               const NodeOptions& options, RoutineCall::Outputs outputs) const {
  const VariantRow& selected = SelectVariant(inputs, attributes);
  const Prepared& variant = variants_[IndexOf(selected)];
  if (backend_ != nullptr && !row_->runs_on_cuda) Fail("there is no CUDA kernel for this operator");
  if (backend_ != nullptr && row_->link == nullptr && variant.device_kernel == nullptr)
    Fail("there is no CUDA kernel for ", ElementTypeName(selected.main_type));
  const size_t output_count = outputs.results != nullptr ? outputs.results->size() : outputs.targets.size();
  if (outputs.source == nullptr && output_count != row_->outputs.size())
    CheckOutputCount(*row_, output_count);
  CheckDevices(*row_, inputs, outputs.targets, device());
  if (!outputs.targets.empty()) CheckOverlaps(*row_, inputs, outputs.targets, true);
  const auto run = [&](Views ready) {
    RoutineCall call(*row_, ready, values, attributes, options, outputs, executor_, variant.tuning,
                     instruction_set_, backend_);
    if (backend_ == nullptr) {
      variant.loop.routine(call);
    } else if (row_->link != nullptr) {
      // A library has its own copy of the CUDA runtime, which alone can launch its kernels.
      row_->routine->run(call);
    } else {
      backend_->Launch(variant.device_kernel, call, variant.device_tuning);
    }
    if (!outputs.targets.empty()) call.Finish();
  };
  if (std::all_of(inputs.begin(), inputs.end(),
                  [](const TensorView& view) { return view.strides == nullptr; }))
    return run(inputs);

  ViewList dense(inputs.size());
  std::vector<Tensor> copies;
  for (size_t input = 0; input < inputs.size(); ++input) {
    const bool is_unread =
        options.state != nullptr && std::ranges::count(row_->routine->prepacked_inputs, input) != 0;
    const bool copied = !is_unread && NeedsDenseCopy(*row_, input, inputs[input]);
    dense.span()[input] = copied ? copies.emplace_back(DenseCopy(inputs[input])).view() : inputs[input];
  }
  run(dense.span());
}

std::shared_ptr<const void> BoundOperator::Prepare(Values constants, const AttributeValue* attributes,
                                                   uint32_t disposable) const {
  std::vector<TensorView> views(constants.size());
  std::vector<Tensor> copies;
  for (size_t input = 0; input < views.size(); ++input) {
    if (constants[input] == nullptr) continue;
    views[input] = constants[input]->tensor().view();
    if (NeedsDenseCopy(*row_, input, views[input]))
      views[input] = copies.emplace_back(Tensor::CopyOf(views[input])).view();
  }
  const auto takes_all = [&](const VariantRow& variant) {
    return std::ranges::all_of(row_->routine->prepacked_inputs, [&](size_t input) {
      const int32_t type = views[input].element_type;
      return type == kUndefinedType ? row_->inputs[input].optional
                                    : type == variant.types[input] || LeavesOpen(row_->inputs[input], type);
    });
  };
  if (std::ranges::none_of(row_->variants, takes_all)) return nullptr;
  return row_->routine->prepare(ops::Inputs(*row_, views, disposable), attributes, instruction_set_);
}

}  // namespace opweave::runtime
