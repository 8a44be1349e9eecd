name: Atanh
domain: ai.onnx
since: 9
doc: The inverse hyperbolic tangent of x, or NaN outside -1 to 1.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: |
  size = abs(x)
  y = copysign(0.5 * log1p(2 * size / (1 - size)), x)
max_ulp: 6
gradient: grad_x = grad_y / ((1 - x) * (1 + x))
cuda: true
examples:
  - {inputs: {x: [0, -0.5, 1, 2]}, outputs: {y: [0, -0.549306, inf, nan]}}
