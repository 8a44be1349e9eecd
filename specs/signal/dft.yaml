name: DFT
domain: ai.onnx
since: 20
doc: >-
  The discrete Fourier transform along an axis. The last axis holds one real number, or the real and the imaginary
  part of a complex one.
types: {T: [floats], I: [int64, int32]}
inputs:
  input: T
  dft_length:
    type: I
    optional: true
    doc: The input is cut or padded with zeros to suit this length. By default it is taken whole.
  axis: {type: int64, optional: true, doc: By default the last but one.}
outputs: {output: T}
attributes:
  inverse: {type: bool, default: false, doc: Whether it goes from a spectrum to a signal. That divides by the length.}
  onesided:
    type: bool
    default: false
    doc: Whether the signal is real, and the spectrum only its first dft_length / 2 + 1 bins.
handwritten: true
tuning: {profile: compute_bound}
sample: {input: [n, 64, 2]}
examples:
  - {inputs: {input: [[1], [2], [3], [4]]}, outputs: {output: [[10, 0], [-2, 2], [-2, 0], [-2, -2]]}}
  - attributes: {onesided: true}
    inputs: {input: [[[1], [5]], [[2], [0]]], dft_length: 4, axis: 0}
    outputs: {output: [[[3, 0], [5, 0]], [[1, -2], [5, 0]], [[-1, 0], [5, 0]]]}
  - attributes: {inverse: true}
    inputs: {input: [[[4, 2], [2, -6]]]}
    outputs: {output: [[[3, -2], [1, 4]]]}
  - attributes: {inverse: true, onesided: true}
    inputs: {input: [[10, 0], [-2, 2], [-2, 0]]}
    outputs: {output: [[1], [2], [3], [4]]}
