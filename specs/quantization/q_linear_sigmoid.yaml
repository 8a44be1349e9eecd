name: QLinearSigmoid
domain: com.microsoft
doc: Sigmoid on a quantised operand.
types: {T: [uint8, int8]}
inputs:
  x: T
  x_scale: float32
  x_zero_point: {type: T, default: 0}
  y_scale: float32
  y_zero_point: {type: T, default: 0}
outputs: {y: T}
compute: |
  real = (cast(x, float32) - cast(x_zero_point, float32)) * x_scale
  y = cast(round(sigmoid(real) / y_scale) + cast(y_zero_point, float32), T)
examples:
  - types: {T: uint8}
    inputs: {x: [0, 10, 20], x_scale: 1, x_zero_point: 10, y_scale: 0.125, y_zero_point: 10}
    outputs: {y: [10, 14, 18]}
