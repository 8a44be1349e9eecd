name: FusedMatMul
domain: com.microsoft
doc: alpha times MatMul, of factors that may be transposed first.
types: {T: [floats]}
inputs: {a: T, b: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.0}
  transA: {type: bool, default: false}
  transB: {type: bool, default: false}
  transBatchA: {type: bool, default: false, doc: "Whether the first axis of a moves to just before the last, ahead of transA."}
  transBatchB: {type: bool, default: false}
handwritten: true
traits: [reads_strides, takes_epilogue]
prepacks: b
tuning: {profile: compute_bound}
sample: {a: [n, 32], b: [32, 96]}
examples:
  - {attributes: {alpha: 2, transB: true}, inputs: {a: [[1, 2]], b: [[1, 1], [0, 3]]}, outputs: {y: [[6, 12]]}}
