name: Asin
domain: ai.onnx
since: 7
doc: The inverse sine of x, or NaN outside -1 to 1.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = asin(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 0.5, -1, 2]}, outputs: {y: [0, 0.523599, -1.570796, nan]}}
