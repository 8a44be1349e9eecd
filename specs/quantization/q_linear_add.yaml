name: QLinearAdd
domain: com.microsoft
doc: Add on quantised operands. The result is rounded to nearest even, and saturated.
types: {T: [uint8, int8]}
inputs:
  a: T
  a_scale: float32
  a_zero_point: {type: T, default: 0}
  b: T
  b_scale: float32
  b_zero_point: {type: T, default: 0}
  c_scale: float32
  c_zero_point: {type: T, default: 0}
outputs: {c: T}
compute: |
  left = (cast(a, float32) - cast(a_zero_point, float32)) * a_scale
  right = (cast(b, float32) - cast(b_zero_point, float32)) * b_scale
  c = cast(round((left + right) / c_scale) + cast(c_zero_point, float32), T)
examples:
  - types: {T: uint8}
    inputs: {a: [3, 255], a_scale: 0.5, a_zero_point: 1, b: [2, 255], b_scale: 2, b_zero_point: 1, c_scale: 2, c_zero_point: 10}
    outputs: {c: [12, 255]}
