name: SplitToSequence
domain: ai.onnx
since: 11
doc: Cuts a tensor along an axis into a sequence.
types: {T: [any], I: [int64, int32]}
inputs:
  input: T
  split: {type: I, optional: true, doc: The length of each part or one length for all; 1 by default.}
outputs:
  sequence: {type: T, kind: sequence}
attributes:
  axis: {type: int, default: 0}
  keepdims: {type: bool, default: true, doc: Whether the axis stays if split is left out.}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {input: [1, 2, 3, 4], split: [1, 2, 1]}, outputs: {sequence: [[1], [2, 3], [4]]}}
  - {inputs: {input: [1, 2, 3], split: 2}, outputs: {sequence: [[1, 2], [3]]}}
  - attributes: {keepdims: false}
    inputs: {input: [[1, 2, 3], [4, 5, 6]]}
    outputs: {sequence: [[1, 2, 3], [4, 5, 6]]}
