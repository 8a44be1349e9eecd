name: LayerNorm
domain: com.example
doc: Gives each row a mean of 0 and a variance of 1, and then scales and shifts it.
types: {T: [float32, float64, bfloat16]}
inputs: {x: T, weight: T, bias: T}
outputs: {y: T}
attributes: {eps: 1e-5}
compute: |
  centred = x - mean(x)
  y = centred * rsqrt(mean(centred ** 2) + eps) * weight + bias
cuda: true
examples:
  - attributes: {eps: 0}
    inputs: {x: [[1, 5], [8, 0], [2, 4]], weight: [1, 2], bias: [10, 20]}
    outputs: {y: [[9, 22], [11, 18], [9, 22]]}
