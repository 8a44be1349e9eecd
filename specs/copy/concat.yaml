name: Concat
domain: ai.onnx
since: 4
doc: Lays the inputs end to end along an axis.
types: {T: [any]}
types_since: {13: [bfloat16]}
inputs:
  inputs: {type: T, variadic: true}
outputs: {result: T}
attributes:
  axis: {type: int}
handwritten: true
traits: [reads_strides]
sample: {inputs: [n, 64]}
examples:
  - attributes: {axis: 1}
    inputs: {inputs: [[[1], [2]], [[3, 4], [5, 6]]]}
    outputs: {result: [[1, 3, 4], [2, 5, 6]]}
