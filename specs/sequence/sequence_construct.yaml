name: SequenceConstruct
domain: ai.onnx
since: 11
doc: A sequence of the inputs.
types: {T: [any]}
inputs:
  inputs: {type: T, variadic: true}
outputs:
  sequence: {type: T, kind: sequence}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {inputs: [[1], [2, 3], [4]]}, outputs: {sequence: [[1], [2, 3], [4]]}}
