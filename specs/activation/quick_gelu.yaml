name: QuickGelu
domain: com.microsoft
doc: x times the sigmoid of a multiple of it.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.702}
compute: y = x * sigmoid(alpha * x)
max_ulp: 40
examples:
  - {inputs: {x: [0, 1]}, outputs: {y: [0, 0.845796]}}
