name: ScatterElements
domain: ai.onnx
since: 11
doc: A copy of the data, with one element updated for each index, in order.
types: {T: [any], I: [int64, int32]}
types_since: {13: [bfloat16]}
inputs: {data: T, indices: I, updates: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: 0}
  reduction:
    type: string
    choices: [none, add, mul, max, min, mean]
    default: none
    doc: How an update meets the value in its place. A mean counts that value too.
handwritten: true
sample: {data: [8, n, 8], indices: [8, 1, 8], updates: [8, 1, 8]}
examples:
  - attributes: {axis: 1}
    inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [[2], [0]], updates: [[7], [8]]}
    outputs: {output: [[1, 2, 7], [8, 5, 6]]}
  - attributes: {reduction: add}
    inputs: {data: [1, 2], indices: [1, 1], updates: [10, 20]}
    outputs: {output: [1, 32]}
  - types: {T: int32}
    attributes: {reduction: mean}
    inputs: {data: [-1, 2], indices: [0, 0], updates: [-2, -4]}
    outputs: {output: [-3, 2]}
