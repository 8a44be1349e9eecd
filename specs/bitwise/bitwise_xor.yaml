name: BitwiseXor
domain: ai.onnx
since: 18
doc: Keeps the bits that are set in exactly one input.
types: {T: [integers]}
inputs: {x: T, y: T}
outputs: {z: T}
compute: z = x ^ y
cuda: true
examples:
  - {inputs: {x: [0b1100, -1], y: [0b1010, 5]}, outputs: {z: [0b0110, -6]}}
