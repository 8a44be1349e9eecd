name: Reshape
domain: ai.onnx
since: 5
doc: The same elements under another shape, in which one -1 stands for whatever is left.
types: {T: [any]}
types_since: {13: [bfloat16]}
narrow_types: {T: narrow}
inputs: {data: T, shape: int64}
outputs: {reshaped: T}
attributes:
  allowzero: {type: bool, default: false, doc: Whether a 0 is a length rather than a copy of the same axis.}
handwritten: true
traits: [reads_strides, reshapes]
examples:
  - {inputs: {data: [[1, 2, 3], [4, 5, 6]], shape: [-1, 2]}, outputs: {reshaped: [[1, 2], [3, 4], [5, 6]]}}
  - inputs: {data: [[1, 2, 3], [4, 5, 6]], shape: [0, 1, 3]}
    outputs: {reshaped: [[[1, 2, 3]], [[4, 5, 6]]]}
