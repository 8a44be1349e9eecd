name: Concat
domain: ai.onnx
since: 1
doc: Lays the inputs end to end along an axis.
types: {T: [float32, float64, float16]}
inputs:
  inputs: {type: T, variadic: true}
outputs: {result: T}
attributes:
  axis: {type: int, default: 1}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {inputs: [[[1], [2]], [[3, 4], [5, 6]]]}, outputs: {result: [[1, 3, 4], [2, 5, 6]]}}
