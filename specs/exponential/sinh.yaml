name: Sinh
domain: ai.onnx
since: 9
doc: The hyperbolic sine of x.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: |
  # exp(x) overflows before the result does, so a large x goes through exp(x / 2).
  size = abs(x)
  is_large = size > 40
  growth = expm1(where(is_large, 0.5 * size, size))
  power = growth + 1
  y = copysign(where(is_large, 0.5 * power * power, 0.5 * (growth + growth / power)), x)
max_ulp: 6
gradient: grad_x = Cosh(x) * grad_y
cuda: true
examples:
  - {inputs: {x: [0, 1, -2, 1.0e-20]}, outputs: {y: [0, 1.175201, -3.626860, 1.0e-20]}}
