name: BitwiseNot
domain: ai.onnx
since: 18
doc: Flips every bit.
types: {T: [integers]}
inputs: {x: T}
outputs: {y: T}
compute: y = ~x
cuda: true
examples:
  - {types: {T: int32}, inputs: {x: [0, 5, -128]}, outputs: {y: [-1, -6, 127]}}
  - {types: {T: uint8}, inputs: {x: [0, 5]}, outputs: {y: [255, 250]}}
