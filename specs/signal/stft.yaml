name: STFT
domain: ai.onnx
since: 17
doc: >-
  The short-time Fourier transform: the spectrum of each whole frame of a signal, as [batch, frames, bins, 2]. The
  signal is not padded.
types: {T: [floats], I: [int64, int32]}
inputs:
  signal: {type: T, doc: "[batch, samples, 1] or [batch, samples] if it is real, and [batch, samples, 2] if complex."}
  frame_step: {type: I, doc: The samples from the start of one frame to that of the next.}
  window: {type: T, optional: true, doc: A weight for each sample of a frame.}
  frame_length: {type: I, optional: true, doc: "By default that of the window, or else of the signal."}
outputs: {output: T}
attributes:
  onesided: {type: bool, default: true, doc: Whether to keep only the first frame_length / 2 + 1 bins.}
handwritten: true
tuning: {profile: compute_bound}
sample: {signal: [n, 96, 1], frame_step: {values: [16]}, window: [64]}
examples:
  - inputs: {signal: [[[1], [2], [3], [4], [6], [9], [7]]], frame_step: 2, frame_length: 4}
    outputs: {output: [[[[10, 0], [-2, 2], [-2, 0]], [[22, 0], [-3, 5], [-4, 0]]]]}
  - attributes: {onesided: false}
    inputs: {signal: [[[1, 1], [2, 0], [0, 3]]], frame_step: 1, window: [2, 1]}
    outputs: {output: [[[[4, 2], [0, 2]], [[4, 3], [4, -3]]]]}
