name: MatMulNBits
domain: com.microsoft
doc: a times weights of 2, 4 or 8 bits, each of which stands for (code - zero point) * scale.
types: {T: [float32, float16, bfloat16], Z: [uint8, float32, float16, bfloat16]}
inputs:
  a: {type: T, doc: "[..., K]"}
  b: {type: uint8, doc: "[N, blocks, block_size * bits / 8], packed from the lowest bit"}
  scales: {type: T, doc: "[N, blocks]"}
  zero_points: {type: Z, optional: true, doc: "Floats like the scales, or codes that are packed for each column. By default half the range."}
  g_idx: {type: int32, optional: true, doc: It is refused.}
  bias: {type: T, optional: true}
outputs: {y: T}
attributes:
  K: {type: int}
  N: {type: int}
  block_size: {type: int, doc: "A power of two, from 16."}
  bits: {type: int, default: 4}
  accuracy_level: {type: int, default: 0, doc: "With 4, a may be rounded to int8. Otherwise it is computed in float32."}
  weight_prepacked: {type: int, default: 0, doc: It must be 0.}
handwritten: true
traits: [takes_epilogue]
prepacks: [b, scales, zero_points]
tuning: {profile: compute_bound, group: block_product}
sample: {a: [n, 64], b: [40, 2, 16], scales: [40, 2]}
sample_attributes: {K: 64, N: 40, block_size: 32, accuracy_level: 4}
examples:
  - types: {T: float32}
    attributes: {K: 3, N: 2, block_size: 16, bits: 2}
    inputs: {a: [[1, 10, 100]], b: [[[27, 0, 0, 0]], [[63, 0, 0, 0]]], scales: [[1], [2]], bias: [0.5, 0]}
    outputs: {y: [[-98.5, 222]]}
