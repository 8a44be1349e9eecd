name: FusedGemm
domain: com.microsoft
doc: Gemm, and then an activation.
types: {T: [float32, float64, float16]}
inputs:
  a: T
  b: T
  c: {type: T, optional: true}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.0}
  transA: {type: bool, default: false}
  transB: {type: bool, default: false}
  beta: {type: float, default: 1.0}
  activation: {type: string, doc: One of those that a recurrent layer takes.}
  activation_alpha: {type: float, default: .nan, doc: By default the activation's own.}
  activation_beta: {type: float, default: .nan}
handwritten: true
traits: [reads_strides]
prepacks: b
examples:
  - {attributes: {activation: Relu}, inputs: {a: [[1, 2]], b: [[1, 1], [0, -3]], c: [1, 1]}, outputs: {y: [[2, 0]]}}
