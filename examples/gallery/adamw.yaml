name: AdamW
domain: com.example
doc: One step of AdamW. It is elementwise, so `out` may be the parameter and its moments themselves.
types: {T: [float32, float64]}
inputs: {p: T, grad: T, m: T, v: T}
outputs: {new_p: T, new_m: T, new_v: T}
attributes: {step: 1, lr: 1e-3, beta1: 0.9, beta2: 0.999, eps: 1e-8, decay: 1e-2}
compute: |
  new_m = beta1 * m + (1 - beta1) * grad
  new_v = beta2 * v + (1 - beta2) * grad ** 2
  denominator = sqrt(new_v) * rsqrt(1 - beta2 ** step) + eps
  new_p = p * (1 - lr * decay) - lr / (1 - beta1 ** step) * new_m / denominator
cuda: true
examples:
  - attributes: {lr: 0.5, beta1: 0.5, beta2: 0.75, eps: 0, decay: 0.5}
    inputs: {p: [4], grad: [-2], m: [0], v: [0]}
    outputs: {new_p: [3.5], new_m: [-1], new_v: [1]}
