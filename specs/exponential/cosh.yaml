name: Cosh
domain: ai.onnx
since: 9
doc: The hyperbolic cosine of x.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: |
  # exp(x) overflows before the result does, so a large x goes through exp(x / 2).
  size = abs(x)
  is_large = size > 40
  power = exp(where(is_large, 0.5 * size, size))
  y = where(is_large, 0.5 * power * power, 0.5 * (power + 1 / power))
max_ulp: 6
gradient: grad_x = copysign(where(is_large, y, 0.5 * (expm1(size) - expm1(-size))), x) * grad_y
cuda: true
examples:
  - {inputs: {x: [0, 1, -2]}, outputs: {y: [1, 1.543081, 3.762196]}}
