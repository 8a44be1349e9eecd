name: ScatterND
domain: ai.onnx
since: 11
doc: A copy of the data, with one slice updated for each row of indices, in order.
types: {T: [any], I: [int64, int32]}
types_since: {13: [bfloat16]}
inputs: {data: T, indices: I, updates: T}
outputs: {output: T}
attributes:
  reduction:
    type: string
    choices: [none, add, mul, max, min, mean]
    default: none
    doc: How an update meets the value in its place. A mean counts that value too.
handwritten: true
sample: {data: [8, n, 8], indices: [4, 1], updates: [4, n, 8]}
examples:
  - inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [[1]], updates: [[7, 8, 9]]}
    outputs: {output: [[1, 2, 3], [7, 8, 9]]}
  - types: {T: float16}
    attributes: {reduction: max}
    inputs: {data: [1, 5], indices: [[0], [-1]], updates: [3, 3]}
    outputs: {output: [3, 5]}
