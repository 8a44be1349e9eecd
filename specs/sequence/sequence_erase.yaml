name: SequenceErase
domain: ai.onnx
since: 11
doc: A sequence without one of its tensors.
types: {T: [any], I: [int64, int32]}
inputs:
  sequence: {type: T, kind: sequence}
  position: {type: I, optional: true, doc: By default the end.}
outputs:
  shorter: {type: T, kind: sequence}
handwritten: true
examples:
  - {inputs: {sequence: [[1], [2, 3], [4]], position: 0}, outputs: {shorter: [[2, 3], [4]]}}
  - {inputs: {sequence: [[1], [2, 3], [4]]}, outputs: {shorter: [[1], [2, 3]]}}
