name: SequenceAt
domain: ai.onnx
since: 11
doc: The tensor at a position of a sequence.
types: {T: [any], I: [int64, int32]}
inputs:
  sequence: {type: T, kind: sequence}
  position: I
outputs: {tensor: T}
handwritten: true
examples:
  - {inputs: {sequence: [[1], [2, 3], [4]], position: -2}, outputs: {tensor: [2, 3]}}
