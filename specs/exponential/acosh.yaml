name: Acosh
domain: ai.onnx
since: 9
doc: The inverse hyperbolic cosine of x, or NaN below 1.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: |
  # For a large x, whose square may overflow, it is log(x) + log(2).
  is_large = x > 1e9
  above = where(x < 1, nan, x - 1)
  excess = where(is_large, above, above + sqrt(above * (above + 2)))
  y = log1p(excess) + where(is_large, 0.6931471805599453, 0)
max_ulp: 6
gradient: grad_x = grad_y / where(is_large, x, sqrt(above * (above + 2)))
cuda: true
examples:
  - {inputs: {x: [1, 2, 0.5]}, outputs: {y: [0, 1.316958, nan]}}
