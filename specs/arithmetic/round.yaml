name: Round
domain: ai.onnx
since: 11
doc: Rounds x to the nearest whole number, and to the even one on a tie.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = round(x)
cuda: true
examples:
  - {inputs: {x: [0.5, 1.5, 2.5, -2.6]}, outputs: {y: [0, 2, 2, -3]}}
