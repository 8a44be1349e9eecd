name: DynamicQuantizeMatMul
domain: com.microsoft
doc: DynamicQuantizeLinear of a, and then MatMulIntegerToFloat.
types: {W: [uint8, int8]}
inputs:
  a: float32
  b: W
  b_scale: {type: float32, doc: "One, or one for each column."}
  b_zero_point: {type: W, optional: true}
  bias: {type: float32, optional: true}
outputs: {y: float32}
handwritten: true
traits: [takes_epilogue]
tuning: {profile: compute_bound, group: integer_product}
prepacks: [b, b_zero_point]
sample: {a: [n, 32], b: [32, 96], b_scale: [96]}
examples:
  - types: {W: int8}
    inputs: {a: [[-10, 500]], b: [[1, 0], [-1, 2]], b_scale: [1, 3], bias: [10, 20]}
    outputs: {y: [[-500, 3020]]}
