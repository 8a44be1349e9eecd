name: AddRmsNorm
domain: com.example
doc: Adds a residual, and scales each row to a root mean square of 1. Also gives the sum.
types: {T: [float32, float64, bfloat16]}
inputs: {x: T, residual: T, weight: T}
outputs: {y: T, total: T}
attributes: {eps: 1e-6}
compute: |
  total = x + residual
  y = total * rsqrt(mean(total ** 2) + eps) * weight
cuda: true
examples:
  - attributes: {eps: 0}
    inputs: {x: [[1, 3], [0, 2]], residual: [[0, 4], [2, 0]], weight: [10, 5]}
    outputs: {y: [[2, 7], [10, 5]], total: [[1, 7], [2, 2]]}
