name: Atan
domain: ai.onnx
since: 7
doc: The inverse tangent of x.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = atan(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 1, -inf]}, outputs: {y: [0, 0.785398, -1.570796]}}
