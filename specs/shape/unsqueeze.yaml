name: Unsqueeze
domain: ai.onnx
since: 1
doc: Adds axes of length 1, at the listed places of the result.
types: {T: [any]}
types_since: {13: [bfloat16]}
narrow_types: {T: narrow}
inputs:
  data: T
  axes: {type: int64, attribute: {before: 13}}
outputs: {expanded: T}
handwritten: true
traits: [reads_strides, reshapes]
examples:
  - {inputs: {data: [1, 2], axes: [-1, 0]}, outputs: {expanded: [[[1], [2]]]}}
