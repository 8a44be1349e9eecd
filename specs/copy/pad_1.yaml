name: Pad
domain: ai.onnx
since: 1
doc: Adds elements before and after each axis.
types: {T: [float32, float64, float16]}
inputs:
  data: T
  paddings: {type: int64, attribute: true, doc: The amounts before each axis and then those after.}
  value: {type: T, optional: true, attribute: true}
outputs: {output: T}
attributes:
  mode: {type: string, choices: [constant, reflect, edge], default: constant}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {data: [[1, 2]], paddings: [1, 0, 0, 1], value: 9}, outputs: {output: [[9, 9, 9], [1, 2, 9]]}}
  - attributes: {mode: edge}
    inputs: {data: [1, 2], paddings: [1, 2]}
    outputs: {output: [1, 1, 2, 2, 2]}
