name: Less
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_attributes}
doc: True where x is less than y. False where either is NaN.
types: {T: [numbers]}
types_since: {9: [integers], 13: [bfloat16]}
inputs: {x: T, y: T}
outputs: {z: bool}
compute: z = x < y
cuda: true
examples:
  - inputs: {x: [1, 2, 3, .nan], y: 2}
    outputs: {z: [true, false, false, false]}
  - types: {T: uint8}
    inputs: {x: [200], y: [100]}
    outputs: {z: [false]}
