name: DFT
domain: ai.onnx
since: 17
doc: The discrete Fourier transform along an axis, which is an attribute and by default the one after the batch.
types: {T: [floats], I: [int64, int32]}
inputs:
  input: T
  dft_length: {type: I, optional: true}
outputs: {output: T}
attributes:
  axis: 1
  inverse: false
  onesided: false
handwritten: true
tuning: {profile: compute_bound}
sample: {input: [n, 64, 2]}
examples:
  - inputs: {input: [[[[1], [5]], [[2], [0]]]]}
    outputs: {output: [[[[3, 0], [5, 0]], [[-1, 0], [5, 0]]]]}
  - attributes: {axis: -2, inverse: true, onesided: true}
    inputs: {input: [[[10, 0], [-2, 2], [-2, 0]]], dft_length: 4}
    outputs: {output: [[[1], [2], [3], [4]]]}
