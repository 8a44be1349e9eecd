name: MatMul
domain: ai.onnx
since: 1
doc: >-
  The matrix product, as NumPy's matmul: leading axes broadcast, and a vector loses its axis.
types: {T: [floats, int32, int64, uint32, uint64]}
types_since: {9: [int32, int64, uint32, uint64], 13: [bfloat16]}
inputs: {a: T, b: T}
outputs: {y: T}
handwritten: true
traits: [reads_strides, takes_epilogue]
prepacks: b
tuning: {profile: compute_bound}
sample: {a: [n, 32], b: [32, 96]}
examples:
  - {inputs: {a: [[1, 2, 3], [4, 5, 6]], b: [[1, 0], [0, 1], [1, 1]]}, outputs: {y: [[4, 5], [10, 11]]}}
  - types: {T: int32}
    inputs: {a: [[[1, 2]], [[3, 4]]], b: [10, -1]}
    outputs: {y: [[8], [26]]}
