name: GatherElements
domain: ai.onnx
since: 11
doc: Picks one element for each index, which replaces one coordinate of its own position.
types: {T: [any], I: [int64, int32]}
types_since: {13: [bfloat16]}
inputs: {data: T, indices: I}
outputs: {output: T}
attributes:
  axis: {type: int, default: 0}
handwritten: true
sample: {data: [8, 64], indices: [n, 64]}
examples:
  - attributes: {axis: 1}
    inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [[2, 0], [-1, 1]]}
    outputs: {output: [[3, 1], [6, 5]]}
