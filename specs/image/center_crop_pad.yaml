name: CenterCropPad
domain: ai.onnx
since: 18
doc: Crops each axis about its middle, or pads it with zeros. An odd element is taken from, or added at, the end.
types: {T: [any], I: [int64, int32]}
inputs:
  input_data: T
  shape: {type: I, doc: The new length of each listed axis.}
  axes: {type: int64, optional: true, attribute: true, doc: All by default.}
outputs: {output_data: T}
handwritten: true
traits: [reads_strides]
sample: {input_data: [n, 64], shape: {values: [n, 48]}}
examples:
  - inputs: {input_data: [[1, 2, 3, 4, 5]], shape: [2, 2]}
    outputs: {output_data: [[2, 3], [0, 0]]}
  - inputs: {input_data: [[1], [2]], shape: [4], axes: [-1]}
    outputs: {output_data: [[0, 1, 0, 0], [0, 2, 0, 0]]}
