name: Mish
domain: ai.onnx
since: 18
doc: x times tanh(softplus(x)).
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: |
  # tanh(log(1 + e)) is e (e + 2) / (e (e + 2) + 2). e comes in halves, as it underflows before the result.
  root = exp(0.5 * min(x, 20))
  e = root * root
  y = where(x > 20, x, x * root * (root * (e + 2) / (e * (e + 2) + 2)))
max_ulp: 8
gradient: |
  damping = tanh(Softplus(x))
  grad_x = (damping + x * sigmoid(x) * (1 - damping * damping)) * grad_y
cuda: true
examples:
  - {inputs: {x: [0, 1, -1, 100]}, outputs: {y: [0, 0.865098, -0.303401, 100]}}
