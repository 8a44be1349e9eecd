name: MatMulIntegerToFloat
domain: com.microsoft
doc: MatMulInteger, times both scales, plus a bias.
types: {T: [uint8, int8], W: [uint8, int8]}
inputs:
  a: T
  b: W
  a_scale: float32
  b_scale: {type: float32, doc: "One, or one for each column."}
  a_zero_point: {type: T, optional: true}
  b_zero_point: {type: W, optional: true}
  bias: {type: float32, optional: true}
outputs: {y: float32}
handwritten: true
traits: [takes_epilogue]
tuning: {profile: compute_bound, group: integer_product}
prepacks: [b, b_zero_point]
sample: {a: [n, 32], b: [32, 96], a_scale: [1], b_scale: [96]}
examples:
  - types: {T: uint8, W: int8}
    inputs: {a: [[3, 5]], b: [[1, 0], [-1, 2]], a_scale: 0.5, b_scale: [1, 3], a_zero_point: 1, bias: [10, 20]}
    outputs: {y: [[9, 32]]}
