name: QLinearMatMul
domain: ai.onnx
since: 10
doc: MatMul on quantised factors, with exact totals that are quantised again. Those of float8 are summed in float32.
types: {T: [uint8, int8], S: [float32, float16, bfloat16], W: [uint8, int8], Y: [uint8, int8]}
narrow_types: {T: [float8], W: [float8], Y: [float8]}
inputs:
  a: T
  a_scale: S
  a_zero_point: T
  b: W
  b_scale: {type: S, doc: "One, or one for each column."}
  b_zero_point: W
  y_scale: S
  y_zero_point: Y
outputs: {y: Y}
handwritten: true
traits: [takes_epilogue]
tuning: {profile: compute_bound, group: integer_product}
prepacks: [b, b_zero_point]
sample: {a: [n, 32], a_scale: [1], a_zero_point: [1], b: [32, 96], b_scale: [96], b_zero_point: [1], y_scale: {values: [9]}, y_zero_point: [1]}
examples:
  - types: {T: uint8, S: float32, W: uint8, Y: uint8}
    inputs: {a: [[3, 5]], a_scale: 0.5, a_zero_point: 1, b: [[4, 0], [6, 9]], b_scale: 2, b_zero_point: 2, y_scale: 4, y_zero_point: 10}
    outputs: {y: [[15, 16]]}
