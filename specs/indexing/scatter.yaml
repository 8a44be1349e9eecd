name: Scatter
domain: ai.onnx
since: 9
doc: The older name of ScatterElements.
types: {T: [numbers, bool, string], I: [int64, int32]}
inputs: {data: T, indices: I, updates: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: 0}
handwritten: true
examples:
  - attributes: {axis: 1}
    inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [[2], [0]], updates: [[7], [8]]}
    outputs: {output: [[1, 2, 7], [8, 5, 6]]}
