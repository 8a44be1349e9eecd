name: Squeeze
domain: ai.onnx
since: 1
doc: Drops the listed axes of length 1, or else all of them.
types: {T: [any]}
types_since: {13: [bfloat16]}
narrow_types: {T: narrow}
inputs:
  data: T
  axes: {type: int64, optional: true, attribute: {before: 13}}
outputs: {squeezed: T}
handwritten: true
traits: [reads_strides, reshapes]
examples:
  - {inputs: {data: [[[1], [2]]]}, outputs: {squeezed: [1, 2]}}
  - {inputs: {data: [[[1], [2]]], axes: [-1]}, outputs: {squeezed: [[1, 2]]}}
