name: Sin
domain: ai.onnx
since: 7
doc: The sine of x, in radians.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = sin(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 1, 1.0e+10]}, outputs: {y: [0, 0.841471, -0.487506]}}
