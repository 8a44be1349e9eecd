name: Split
domain: ai.onnx
since: 2
doc: Cuts the input along an axis, into parts of the listed lengths or else of equal length.
types: {T: [any]}
types_since: {13: [bfloat16]}
inputs:
  input: T
  split: {type: int64, optional: true, attribute: {before: 13}}
outputs:
  outputs: {type: T, variadic: true}
attributes:
  axis: {type: int, default: 0}
  num_outputs: {type: int, default: 0, doc: How many parts to make; the last may be shorter.}
handwritten: true
traits: [reads_strides, is_view]
examples:
  - {inputs: {input: [1, 2, 3], split: [1, 2]}, outputs: {outputs: [[1], [2, 3]]}}
  - attributes: {axis: 1, num_outputs: 2}
    inputs: {input: [[1, 2, 3], [4, 5, 6]]}
    outputs: {outputs: [[[1, 2], [4, 5]], [[3], [6]]]}
