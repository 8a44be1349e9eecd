name: Cos
domain: ai.onnx
since: 7
doc: The cosine of x, in radians.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = cos(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 1, inf]}, outputs: {y: [1, 0.540302, nan]}}
