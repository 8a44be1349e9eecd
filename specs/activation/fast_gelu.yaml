name: FastGelu
domain: com.microsoft
doc: The tanh form of Gelu, of a sum.
types: {T: [floats]}
inputs:
  x: T
  bias: {type: T, default: -0.0}
outputs: {y: T}
compute: |
  total = x + bias
  y = total * sigmoid(total * (1.5957691216057308 + 0.07135481627260025 * total * total))
max_ulp: 40
examples:
  - {inputs: {x: [1, -1]}, outputs: {y: [0.841192, -0.158808]}}
