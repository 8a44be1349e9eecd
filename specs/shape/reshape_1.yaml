name: Reshape
domain: ai.onnx
since: 1
doc: The same elements under another shape, in which one -1 stands for whatever is left.
types: {T: [float32, float64, float16]}
inputs:
  data: T
  shape: {type: int64, attribute: true}
outputs: {reshaped: T}
ignored_attributes: [consumed_inputs]
handwritten: true
traits: [reads_strides, reshapes]
examples:
  - {inputs: {data: [[1, 2, 3], [4, 5, 6]], shape: [-1, 2]}, outputs: {reshaped: [[1, 2], [3, 4], [5, 6]]}}
