name: Expm1
domain: ai.onnx
since: 29
doc: exp(x) - 1, accurate for a small x.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
compute: y = expm1(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [1, 1.0e-20, -inf]}, outputs: {y: [1.718282, 1.0e-20, -1]}}
