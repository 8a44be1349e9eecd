name: Tan
domain: ai.onnx
since: 7
doc: The tangent of x, in radians.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = sin(x) / cos(x)
max_ulp: 8
cuda: true
examples:
  - {inputs: {x: [0, 1, -2]}, outputs: {y: [0, 1.557408, 2.185040]}}
