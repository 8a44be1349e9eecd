name: TopK
domain: ai.onnx
since: 1
doc: >-
  The k greatest or least elements along an axis, in order, and their positions. A tie goes to the first,
  and NaN counts as the greatest.
types: {T: [numbers]}
types_since: {11: [integers], 24: [bfloat16]}
inputs:
  x: T
  k: {type: int64, attribute: {before: 10}}
outputs: {values: T, indices: int64}
attributes:
  axis: {type: int, default: -1}
  largest: {type: bool, default: true, doc: Whether the greatest are wanted.}
handwritten: true
tuning: {profile: compute_bound}
ignored_attributes: [sorted]
sample: {x: [n, 256], k: {values: [4]}}
examples:
  - {inputs: {x: [3, 9, 1, 9], k: [3]}, outputs: {values: [9, 9, 3], indices: [1, 3, 0]}}
  - attributes: {axis: 0, largest: false}
    inputs: {x: [[3, 1], [2, 4]], k: [1]}
    outputs: {values: [[2, 1]], indices: [[1, 0]]}
