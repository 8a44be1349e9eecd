#include "opweave/ops/signal/stft.h"

#include <algorithm>

#include "opweave/routines/fourier.h"

namespace opweave::ops {
namespace {

/// This and FrameLength are negative for what is not known yet.
int64_t ReadSampleCount(const Inputs& inputs, size_t input) {
  RequireOneElement(inputs, input);
  if (!inputs.CanRead(input)) return kUnknown;
  const int64_t count = ReadInteger(inputs, input);
  if (count < 1) Fail(inputs.NameOf(input), " must be at least 1, but is ", count);
  return count;
}

int64_t FrameLength(const Inputs& inputs) {
  const bool is_given = inputs.Has(StftOp::kFrameLength);
  const int64_t length = is_given ? ReadSampleCount(inputs, StftOp::kFrameLength) : kUnknown;
  if (!inputs.Has(StftOp::kWindow)) return is_given ? length : inputs[StftOp::kSignal].dims[1];
  const Dims window = inputs[StftOp::kWindow].shape();
  if (window.size() != 1) Fail("the window must have rank 1, but has shape ", DimsText(window));
  if (!MayEqual(window[0], length))
    Fail("frame_length is ", length, ", but the window has ", window[0], " weights");
  return Merged(length, window[0]);
}

}  // namespace

void StftOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  const Dims signal = inputs[kSignal].shape();
  if (signal.size() != 2 && !(signal.size() == 3 && (MayEqual(signal[2], 1) || signal[2] == 2))) {
    Fail("the signal must be [batch,samples,1], [batch,samples,2] or [batch,samples], but has shape ",
         DimsText(signal));
  }
  const int64_t step = ReadSampleCount(inputs, kFrameStep);
  const int64_t length = FrameLength(inputs);
  if (length == 0) Fail("a frame must have at least 1 sample, but has 0");
  const bool has_lengths = IsKnown(length) && IsKnown(signal[1]);
  if (has_lengths && length > signal[1])
    Fail("a frame of ", length, " samples is longer than the signal of ", signal[1]);
  const int64_t frames = has_lengths && IsKnown(step) ? (signal[1] - length) / step + 1 : kUnknown;
  const int64_t half = IsKnown(length) ? length / 2 + 1 : kUnknown;
  const int64_t shape[] = {signal[0], frames, attributes.onesided ? half : length, 2};
  outputs.Set(kOutput, inputs[kSignal].element_type, shape);
}

void StftOp::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                 Outputs& outputs) {
  const TensorView& signal = inputs[kSignal];
  TensorView spectra = outputs.Make(kOutput);
  if (spectra.size() == 0) return;
  const int64_t parts = signal.rank == 3 ? signal.dims[2] : 1;
  const int64_t length = FrameLength(inputs);
  // A step beyond the signal leaves one frame, and could overflow.
  const int64_t step = std::min(ReadSampleCount(inputs, kFrameStep), signal.dims[1]);
  const int64_t frame_dims[] = {signal.dims[0], spectra.dims[1], length, parts};
  const int64_t frame_strides[] = {signal.dims[1] * parts, step * parts, parts, 1};
  const int64_t spectrum_strides[] = {spectra.dims[1] * spectra.dims[2] * 2, spectra.dims[2] * 2, 2, 1};
  spectra.strides = spectrum_strides;
  routines::TransformLines(
      context,
      {.length = length, .inverse = false, .window = inputs.Has(kWindow) ? inputs[kWindow].data : nullptr},
      {signal.data, frame_dims, frame_strides, 4, signal.element_type, signal.device}, spectra);
}

}  // namespace opweave::ops
