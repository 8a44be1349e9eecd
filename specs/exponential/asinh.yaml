name: Asinh
domain: ai.onnx
since: 9
doc: The inverse hyperbolic sine of x.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: |
  # For a large x, whose square may overflow, it is log(x) + log(2).
  size = abs(x)
  is_large = size > 1e9
  square = size * size
  excess = where(is_large, size - 1, size + square / (1 + sqrt(1 + square)))
  y = copysign(log1p(excess) + where(is_large, 0.6931471805599453, 0), x)
max_ulp: 6
gradient: grad_x = grad_y / where(is_large, size, sqrt(1 + square))
cuda: true
examples:
  - {inputs: {x: [0, 1, -1.0e+30]}, outputs: {y: [0, 0.881374, -69.770700]}}
