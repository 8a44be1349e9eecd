name: Size
domain: ai.onnx
since: 1
doc: The number of elements.
types: {T: [any]}
types_since: {13: [bfloat16]}
narrow_types: {T: narrow}
inputs: {data: T}
outputs: {size: int64}
handwritten: true
traits: [reads_strides, reads_only_shapes]
examples:
  - {inputs: {data: [[1, 2, 3], [4, 5, 6]]}, outputs: {size: 6}}
