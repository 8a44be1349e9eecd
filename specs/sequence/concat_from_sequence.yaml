name: ConcatFromSequence
domain: ai.onnx
since: 11
doc: Lays the tensors of a sequence end to end.
types: {T: [any]}
inputs:
  sequence: {type: T, kind: sequence}
outputs: {result: T}
attributes:
  axis: {type: int}
  new_axis: {type: bool, default: false, doc: Whether they are stacked along a new axis.}
handwritten: true
examples:
  - attributes: {axis: 0}
    inputs: {sequence: [[1], [2, 3], [4]]}
    outputs: {result: [1, 2, 3, 4]}
  - attributes: {axis: 1, new_axis: true}
    inputs: {sequence: [[1, 2], [3, 4]]}
    outputs: {result: [[1, 3], [2, 4]]}
