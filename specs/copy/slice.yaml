name: Slice
domain: ai.onnx
since: 1
doc: >-
  Keeps a range of positions along some axes. Negative positions count from the end, and those out of range
  are clamped.
types: {T: [any], I: [int64, int32]}
types_since: {13: [bfloat16]}
inputs:
  data: T
  starts: {type: I, attribute: {before: 10}}
  ends: {type: I, attribute: {before: 10}}
  axes: {type: I, optional: true, attribute: {before: 10}}
  steps: {type: I, optional: true}
outputs: {output: T}
handwritten: true
traits: [reads_strides, is_view]
sample: {data: [n, 64], starts: {values: [0, 1]}, ends: {values: [2147483647, 64]}}
examples:
  - {inputs: {data: [[1, 2, 3], [4, 5, 6]], starts: [1, 1], ends: [2, 100]}, outputs: {output: [[5, 6]]}}
  - inputs: {data: [[1, 2, 3], [4, 5, 6]], starts: [-1], ends: [-100], axes: [1], steps: [-2]}
    outputs: {output: [[3, 1], [6, 4]]}
