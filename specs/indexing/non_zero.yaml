name: NonZero
domain: ai.onnx
since: 9
doc: The coordinates of the elements that are not zero, with one row for each axis.
types: {T: [any]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: int64}
handwritten: true
examples:
  - {inputs: {x: [[1, 0], [0, -2]]}, outputs: {y: [[0, 1], [0, 1]]}}
