name: Shape
domain: ai.onnx
since: 1
doc: The lengths of the axes from start up to end.
types: {T: [any]}
types_since: {13: [bfloat16]}
narrow_types: {T: narrow}
inputs: {data: T}
outputs: {shape: int64}
attributes:
  start: {type: int, default: 0}
  end: {type: int, default: 9223372036854775807}
handwritten: true
traits: [reads_strides, reads_only_shapes]
examples:
  - {inputs: {data: [[1, 2, 3], [4, 5, 6]]}, outputs: {shape: [2, 3]}}
  - attributes: {start: -1}
    inputs: {data: [[1, 2, 3], [4, 5, 6]]}
    outputs: {shape: [3]}
