name: Softsign
domain: ai.onnx
since: 1
doc: Squashes x into the range from -1 to 1, more slowly than tanh.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = x / (1 + abs(x))
max_ulp: 2
cuda: true
examples:
  - {inputs: {x: [0, 1, -3]}, outputs: {y: [0, 0.5, -0.75]}}
