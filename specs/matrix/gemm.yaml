name: Gemm
domain: ai.onnx
since: 7
older_opsets: {since: 1, ignored_attributes: [broadcast]}
doc: alpha a b + beta c, where a and b may be transposed first. With a beta of 0, c is not read.
types: {T: [floats, int32, int64, uint32, uint64]}
types_since: {9: [int32, int64, uint32, uint64], 13: [bfloat16]}
inputs:
  a: T
  b: T
  c: {type: T, optional: true}
outputs: {y: T}
attributes:
  transA: {type: bool, default: false}
  transB: {type: bool, default: false}
  alpha: {type: float, default: 1.0}
  beta: {type: float, default: 1.0}
handwritten: true
traits: [reads_strides, takes_epilogue]
prepacks: b
tuning: {profile: compute_bound}
sample: {a: [n, 32], b: [32, 96], c: [96]}
examples:
  - attributes: {transB: true, alpha: 2, beta: 0.5}
    inputs: {a: [[1, 2]], b: [[3, 4], [5, 6]], c: [2, 4]}
    outputs: {y: [[23, 36]]}
  - types: {T: int64}
    attributes: {transA: true}
    inputs: {a: [[1, 2]], b: [[3, 4]], c: 1}
    outputs: {y: [[4, 5], [7, 9]]}
