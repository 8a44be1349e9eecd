name: Not
domain: ai.onnx
since: 1
doc: True where the input is false.
inputs: {x: bool}
outputs: {y: bool}
compute: y = not x
cuda: true
examples:
  - {inputs: {x: [false, true]}, outputs: {y: [true, false]}}
