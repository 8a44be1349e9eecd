name: Acos
domain: ai.onnx
since: 7
doc: The inverse cosine of x, or NaN outside -1 to 1.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = acos(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [1, 0.5, -1, 2]}, outputs: {y: [0, 1.047198, 3.141593, nan]}}
