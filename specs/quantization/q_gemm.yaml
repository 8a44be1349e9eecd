name: QGemm
domain: com.microsoft
doc: Gemm on quantised factors. The result is quantised if it has a scale, and otherwise float32.
types: {T: [uint8, int8], W: [uint8, int8], Z: [uint8, int8], Y: [float32, uint8, int8]}
inputs:
  a: T
  a_scale: float32
  a_zero_point: T
  b: W
  b_scale: {type: float32, doc: "One, or one for each column."}
  b_zero_point: W
  c: {type: int32, optional: true, doc: "One, or one for each column. It is added to the totals."}
  y_scale: {type: float32, optional: true}
  y_zero_point: {type: Z, optional: true}
outputs: {y: Y}
attributes:
  alpha: {type: float, default: 1.0}
  transA: {type: bool, default: false}
  transB: {type: bool, default: false}
handwritten: true
traits: [takes_epilogue]
tuning: {profile: compute_bound, group: integer_product}
prepacks: [b, b_zero_point]
sample: {a: [n, 32], a_scale: [1], a_zero_point: [1], b: [32, 96], b_scale: [96], b_zero_point: [1]}
examples:
  - types: {T: uint8, W: int8, Y: float32}
    attributes: {alpha: 2, transB: true}
    inputs: {a: [[3, 5]], a_scale: 0.5, a_zero_point: 1, b: [[1, -1], [0, 2]], b_scale: [1, 3], b_zero_point: 0, c: [10, 20]}
    outputs: {y: [[8, 84]]}
