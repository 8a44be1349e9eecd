name: Mul
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_attributes, ignored_attributes: [consumed_inputs]}
doc: Multiplies a by b. Integers wrap.
types: {T: [numbers]}
types_since: {13: [bfloat16], 14: [int8, int16, uint8, uint16]}
inputs: {a: T, b: T}
outputs: {c: T}
compute: c = a * b
cuda: true
examples:
  - {inputs: {a: [1.5, -2], b: [4, 3]}, outputs: {c: [6, -6]}}
  - types: {T: int8}
    inputs: {a: [100, -3], b: 2}
    outputs: {c: [-56, -6]}
