name: ReverseSequence
domain: ai.onnx
since: 10
doc: Reverses the first steps of each sequence of a batch.
types: {T: [any]}
types_since: {28: [bfloat16]}
inputs:
  input: T
  sequence_lens: {type: int64, doc: How many steps of each to reverse.}
outputs: {y: T}
attributes:
  batch_axis: {type: int, default: 1, doc: 0 or 1.}
  time_axis: {type: int, default: 0, doc: The other of the two.}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {input: [[1, 2], [3, 4], [5, 6]], sequence_lens: [3, 2]}, outputs: {y: [[5, 4], [3, 2], [1, 6]]}}
  - attributes: {batch_axis: 0, time_axis: 1}
    inputs: {input: [[1, 2, 3], [4, 5, 6]], sequence_lens: [0, 2]}
    outputs: {y: [[1, 2, 3], [5, 4, 6]]}
