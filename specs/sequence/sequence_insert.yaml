name: SequenceInsert
domain: ai.onnx
since: 11
doc: A sequence with one more tensor.
types: {T: [any], I: [int64, int32]}
inputs:
  sequence: {type: T, kind: sequence}
  tensor: T
  position: {type: I, optional: true, doc: By default the end.}
outputs:
  longer: {type: T, kind: sequence}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {sequence: [[1], [4]], tensor: [2, 3], position: 1}, outputs: {longer: [[1], [2, 3], [4]]}}
  - {inputs: {sequence: [[1], [2, 3]], tensor: [4]}, outputs: {longer: [[1], [2, 3], [4]]}}
