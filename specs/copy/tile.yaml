name: Tile
domain: ai.onnx
since: 6
doc: Repeats the input along each axis.
types: {T: [any]}
types_since: {13: [bfloat16]}
inputs: {input: T, repeats: int64}
outputs: {output: T}
handwritten: true
traits: [reads_strides]
sample: {input: [n, 64], repeats: {values: [1, 1]}}
examples:
  - {inputs: {input: [[1, 2]], repeats: [2, 2]}, outputs: {output: [[1, 2, 1, 2], [1, 2, 1, 2]]}}
