name: BiasGelu
domain: com.microsoft
doc: The exact Gelu of a sum.
types: {T: [floats]}
inputs: {x: T, bias: T}
outputs: {y: T}
compute: |
  total = x + bias
  y = total * normcdf(total)
max_ulp: 40
examples:
  - {inputs: {x: [[0, 2]], bias: [1, -3]}, outputs: {y: [[0.841345, -0.158655]]}}
