name: Erfc
domain: ai.opweave
doc: 1 - erf(x), accurate for a large x.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
compute: y = erfc(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 1, -1, 9]}, outputs: {y: [1, 0.157299, 1.842701, 4.137032e-37]}}
