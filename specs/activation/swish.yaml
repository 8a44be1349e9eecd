name: Swish
domain: ai.onnx
since: 24
doc: x times the logistic function of alpha x.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.0, doc: The steepness.}
compute: |
  # The exponential comes in two halves, because it underflows before the result does.
  scaled = alpha * x
  root = exp(-0.5 * abs(scaled))
  y = where(scaled < 0, x * root * root, x) / (1 + root * root)
max_ulp: 8
cuda: true
examples:
  - {inputs: {x: [0, 1, -1]}, outputs: {y: [0, 0.731059, -0.268941]}}
  - attributes: {alpha: 2}
    inputs: {x: [1]}
    outputs: {y: [0.880797]}
