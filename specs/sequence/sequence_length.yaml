name: SequenceLength
domain: ai.onnx
since: 11
doc: The number of tensors in a sequence.
types: {T: [any]}
inputs:
  sequence: {type: T, kind: sequence}
outputs: {length: int64}
handwritten: true
examples:
  - {inputs: {sequence: [[1], [2, 3], [4]]}, outputs: {length: 3}}
