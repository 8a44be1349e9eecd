name: Compress
domain: ai.onnx
since: 9
doc: The slices along an axis where the condition is true. Those past the end of the condition are dropped.
types: {T: [any]}
types_since: {28: [bfloat16]}
inputs: {input: T, condition: bool}
outputs: {output: T}
attributes:
  axis: {type: int, default: 9223372036854775807, doc: By default the input is flattened.}
handwritten: true
examples:
  - attributes: {axis: 1}
    inputs: {input: [[1, 2, 3], [4, 5, 6]], condition: [true, false, true]}
    outputs: {output: [[1, 3], [4, 6]]}
  - {inputs: {input: [[1, 2], [3, 4]], condition: [false, true, true]}, outputs: {output: [2, 3]}}
