name: Trilu
domain: ai.onnx
since: 14
doc: Keeps a triangle of each matrix, and zeroes the rest.
types: {T: [any]}
inputs:
  input: T
  k: {type: int64, optional: true, doc: How far its edge lies above the main diagonal.}
outputs: {output: T}
attributes:
  upper: {type: bool, default: true, doc: Whether it is the upper triangle.}
handwritten: true
sample: {input: [n, 64]}
examples:
  - {inputs: {input: [[1, 2, 3], [4, 5, 6]], k: 1}, outputs: {output: [[0, 2, 3], [0, 0, 6]]}}
  - attributes: {upper: false}
    inputs: {input: [[1, 2, 3], [4, 5, 6]]}
    outputs: {output: [[1, 0, 0], [4, 5, 0]]}
