name: MelWeightMatrix
domain: ai.onnx
since: 17
doc: >-
  The matrix that turns a one-sided spectrum into bands of the mel scale, as [dft_length / 2 + 1, num_mel_bins]. Each
  column is a triangle of height 1 whose corners lie on whole bins.
types: {F: [floats], I: [int64, int32], T: [numbers]}
inputs: {num_mel_bins: I, dft_length: I, sample_rate: I, lower_edge_hertz: F, upper_edge_hertz: F}
outputs: {output: T}
attributes:
  output_datatype: {type: type, default: float32}
handwritten: true
examples:
  - doc: The corners are at 0, 0.82 and 1.64 Hz, in bins 0, 2 and 4.
    types: {T: float32}
    inputs: {num_mel_bins: 1, dft_length: 14, sample_rate: 5, lower_edge_hertz: 0, upper_edge_hertz: 2.46}
    outputs: {output: [[0], [0.5], [1], [0.5], [0], [0], [0], [0]]}
  - doc: The corners are at 0, 427, 1114 and 2220 Hz, in bins 0, 0, 1 and 2.
    types: {T: float64}
    attributes: {output_datatype: float64}
    inputs: {num_mel_bins: 2, dft_length: 8, sample_rate: 8000, lower_edge_hertz: 0, upper_edge_hertz: 4000}
    outputs: {output: [[1, 0], [0, 1], [0, 0], [0, 0], [0, 0]]}
