name: Gelu
domain: ai.onnx
since: 20
doc: >-
  x times the probability that a standard normal value lies below it. The error is within 6 ULP until that
  probability is subnormal. The tanh form loses a further ULP or two for each unit of its exponent.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
attributes:
  approximate: {type: string, choices: [none, tanh], default: none, doc: tanh approximates the probability.}
compute: y = x * where(approximate == "tanh", sigmoid(x * (1.5957691216057308 + 0.07135481627260025 * x * x)), normcdf(x))
max_ulp: 40
cuda: true
examples:
  - {inputs: {x: [0, 1, -1, -10]}, outputs: {y: [0, 0.841345, -0.158655, -7.619853e-23]}}
  - attributes: {approximate: tanh}
    inputs: {x: [1, -1]}
    outputs: {y: [0.841192, -0.158808]}
