name: SequenceEmpty
domain: ai.onnx
since: 11
doc: A sequence of no tensors.
types: {T: [any]}
inputs: {}
outputs:
  sequence: {type: T, kind: sequence}
attributes:
  dtype: {type: type, default: float32}
handwritten: true
examples:
  - {inputs: {}, outputs: {sequence: []}}
