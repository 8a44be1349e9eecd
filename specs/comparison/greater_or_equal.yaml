name: GreaterOrEqual
domain: ai.onnx
since: 12
doc: True where x is at least y. False where either is NaN.
types: {T: [numbers]}
types_since: {16: [bfloat16]}
inputs: {x: T, y: T}
outputs: {z: bool}
compute: z = x >= y
cuda: true
examples:
  - inputs: {x: [1, 2, 3, .nan], y: 2}
    outputs: {z: [false, true, true, false]}
  - types: {T: uint8}
    inputs: {x: [200], y: [100]}
    outputs: {z: [true]}
