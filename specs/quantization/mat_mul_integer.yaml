name: MatMulInteger
domain: ai.onnx
since: 10
doc: The exact product of a - a_zero_point and b - b_zero_point, as MatMul broadcasts it.
types: {T: [uint8, int8], W: [uint8, int8]}
inputs:
  a: T
  b: W
  a_zero_point: {type: T, optional: true, doc: "One, or one for each row."}
  b_zero_point: {type: W, optional: true, doc: "One, or one for each column."}
outputs: {y: int32}
handwritten: true
traits: [takes_epilogue]
tuning: {profile: compute_bound, group: integer_product}
prepacks: [b, b_zero_point]
sample: {a: [n, 33], b: [33, 70], a_zero_point: [1], b_zero_point: [70]}
examples:
  - types: {T: uint8, W: int8}
    inputs: {a: [[255, 255], [1, 2]], b: [[127, -128], [127, -128]], a_zero_point: 1}
    outputs: {y: [[64516, -65024], [127, -128]]}
