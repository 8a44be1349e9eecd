name: Expand
domain: ai.onnx
since: 8
doc: Broadcasts the input together with a shape.
types: {T: [any]}
types_since: {13: [bfloat16]}
inputs: {input: T, shape: int64}
outputs: {output: T}
handwritten: true
traits: [reads_strides, is_view]
sample: {input: [n, 32, 1], shape: {values: [1, 1, 2]}}
examples:
  - {inputs: {input: [[1], [2]], shape: [1, 3]}, outputs: {output: [[1, 1, 1], [2, 2, 2]]}}
