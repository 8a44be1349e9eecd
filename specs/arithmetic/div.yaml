name: Div
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_attributes, ignored_attributes: [consumed_inputs]}
doc: Divides a by b. An integer quotient is rounded toward zero, and is 0 if b is.
types: {T: [numbers]}
types_since: {13: [bfloat16], 14: [int8, int16, uint8, uint16]}
inputs: {a: T, b: T}
outputs: {c: T}
compute: c = a / b
cuda: true
examples:
  - {inputs: {a: [1, -3, 1], b: [4, 2, 0]}, outputs: {c: [0.25, -1.5, inf]}}
  - types: {T: int32}
    inputs: {a: [7, -7, 7], b: [2, 2, 0]}
    outputs: {c: [3, -3, 0]}
