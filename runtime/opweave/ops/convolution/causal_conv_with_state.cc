#include "opweave/ops/convolution/causal_conv_with_state.h"

#include "opweave/base/strided_copy.h"
#include "opweave/ops/common/convolutions.h"

namespace opweave::ops {

struct CausalConvWithStateOp::State {
  State(const Inputs& inputs, InstructionSet instruction_set)
      : filters(inputs[kWeight], inputs[kBias], inputs[kWeight].dims[0], false, instruction_set) {}

  routines::Filters filters;
};

void CausalConvWithStateOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims shape = inputs[kInput].shape();
  const Dims weight = inputs[kWeight].shape();
  if (shape.size() != 3) Fail("the input must be [batch, channels, length], but has shape ", DimsText(shape));
  if (!MayEqual(weight, std::array<int64_t, 3>{shape[1], 1, kUnknown}))
    Fail("the weight must be [channels, 1, taps] for the input ", DimsText(shape), ", but has shape ",
         DimsText(weight));
  CheckFilters(inputs, kWeight, kBias, 1, false);
  const routines::WindowAxis axis =
      ReadWindow({.kernel = weight.last(1), .dilations = {&attributes.dilation, 1}}, shape.last(1))[0];
  const std::array state = {shape[0], shape[1], IsKnown(axis.kernel) ? axis.extent() - 1 : kUnknown};
  if (inputs.Has(kPastState) && !MayEqual(inputs[kPastState].shape(), state))
    Fail("past_state must have shape ", DimsText(state), ", but has ", DimsText(inputs[kPastState].shape()));
  outputs.Set(kOutput, inputs[kInput].element_type, shape);
  outputs.Set(kPresentState, inputs[kInput].element_type, state);
}

std::shared_ptr<const CausalConvWithStateOp::State> CausalConvWithStateOp::Prepare(
    InstructionSet instruction_set, const Attributes& /*attributes*/, const Inputs& constants) {
  if (!CanPackFilters(constants, kWeight, kBias, 1, false) || constants[kWeight].dims[1] != 1) return nullptr;
  return std::make_shared<State>(constants, instruction_set);
}

void CausalConvWithStateOp::Run(const Context& context, const State* state, const Attributes& attributes,
                                const Inputs& inputs, Outputs& outputs) {
  const TensorView& input = inputs[kInput];
  const int64_t length = input.dims[2];
  const int64_t history = outputs.ShapeOf(kPresentState)[2];
  // The history and then the input, with the channels last in memory.
  Tensor samples =
      context.NewTensor(input.element_type, std::array{input.dims[0], history + length, input.dims[1]});
  const auto part = [&](int64_t start, int64_t count) {
    return Window(samples.view()).Swap(1, 2).Narrow(2, start, count);
  };
  const TensorView y = outputs.Make(kOutput);
  const TensorView present = outputs.Make(kPresentState);
  if (samples.size() == 0) return;
  if (inputs.Has(kPastState)) {
    CopyView(inputs[kPastState], part(0, history).view());
  } else {
    Clear(samples.view());
  }
  CopyView(input, part(history, length).view(), context.TeamFor(input));
  CopyView(part(length, history).view(), present);
  if (length > 0) {
    std::optional<State> packed;
    if (state == nullptr) state = &packed.emplace(inputs, context.instruction_set());
    routines::Convolution convolution{.filters = state->filters, .window = {.rank = 1}};
    convolution.window[0] = {.input = history + length,
                             .output = length,
                             .kernel = inputs[kWeight].dims[2],
                             .dilation = attributes.dilation};
    if (attributes.activation != Attributes::Activation::kNone)
      convolution.activation.kind = microkernels::Activation::Kind::kSilu;
    routines::RunConvolution(context, convolution, {part(0, history + length).view(), {}, y, false});
  }
  samples.Release();
}

}  // namespace opweave::ops
