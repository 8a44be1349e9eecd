name: MaskedSoftmax
domain: com.example
doc: The softmax of scaled scores plus a mask.
types: {T: [float32, float64, bfloat16]}
inputs: {scores: T, mask: T}
outputs: {y: T}
attributes: {scale: 1.0}
compute: |
  x = scores * scale + mask
  e = exp(x - max(x))
  y = e * (1 / sum(e))
cuda: true
examples:
  - attributes: {scale: 0.5}
    inputs: {scores: [[2, 4, 9], [6, 6, 1]], mask: [0, 0, -inf]}
    outputs: {y: [[0.268941, 0.731059, 0], [0.5, 0.5, 0]]}
