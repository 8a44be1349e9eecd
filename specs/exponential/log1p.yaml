name: Log1p
domain: ai.onnx
since: 29
doc: log(1 + x), accurate for a small x.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
compute: y = log1p(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [1, 1.0e-20, -1]}, outputs: {y: [0.693147, 1.0e-20, -inf]}}
