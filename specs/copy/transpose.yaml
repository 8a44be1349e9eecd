name: Transpose
domain: ai.onnx
since: 1
doc: Permutes the axes, by default into reverse order.
types: {T: [any]}
types_since: {13: [bfloat16]}
narrow_types: {T: narrow}
inputs:
  data: T
  perm: {type: int64, optional: true, attribute: true, doc: The axis of the data for each axis of the result.}
outputs: {transposed: T}
handwritten: true
traits: [reads_strides, permutes]
sample: {data: [n, 64]}
examples:
  - {inputs: {data: [[1, 2, 3], [4, 5, 6]]}, outputs: {transposed: [[1, 4], [2, 5], [3, 6]]}}
  - {inputs: {data: [[[1, 2]], [[3, 4]]], perm: [1, 2, 0]}, outputs: {transposed: [[[1, 3], [2, 4]]]}}
