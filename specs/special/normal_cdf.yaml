name: NormalCdf
domain: ai.opweave
doc: The probability that a standard normal value lies below x.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
compute: y = normcdf(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 1, -10]}, outputs: {y: [0.5, 0.841345, 7.619853e-24]}}
