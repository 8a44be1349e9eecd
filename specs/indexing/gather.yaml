name: Gather
domain: ai.onnx
since: 1
doc: Picks positions of one axis. The axes of the indices take its place.
types: {T: [any], I: [int64, int32]}
types_since: {13: [bfloat16]}
inputs: {data: T, indices: I}
outputs: {output: T}
attributes:
  axis: {type: int, default: 0}
handwritten: true
sample: {data: [8, 64], indices: [n]}
examples:
  - {inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [1, 1]}, outputs: {output: [[4, 5, 6], [4, 5, 6]]}}
  - attributes: {axis: 1}
    inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: -1}
    outputs: {output: [3, 6]}
