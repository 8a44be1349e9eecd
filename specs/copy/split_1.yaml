name: Split
domain: ai.onnx
since: 1
doc: Cuts the input along an axis, into parts of the listed lengths or else of equal length.
types: {T: [float32, float64, float16]}
inputs:
  input: T
  lengths: {type: T, optional: true, doc: Takes the place of split.}
outputs:
  outputs: {type: T, variadic: true}
attributes:
  axis: {type: int, default: 0}
  split: {type: ints, default: []}
handwritten: true
examples:
  - {inputs: {input: [1, 2, 3], lengths: [1, 2]}, outputs: {outputs: [[1], [2, 3]]}}
  - attributes: {axis: 1, split: [2, 1]}
    inputs: {input: [[1, 2, 3], [4, 5, 6]]}
    outputs: {outputs: [[[1, 2], [4, 5]], [[3], [6]]]}
