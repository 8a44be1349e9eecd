name: Add
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_attributes, ignored_attributes: [consumed_inputs]}
doc: Adds a and b. Integers wrap.
types: {T: [numbers]}
types_since: {13: [bfloat16], 14: [int8, int16, uint8, uint16]}
inputs: {a: T, b: T}
outputs: {c: T}
compute: c = a + b
cuda: true
examples:
  - {inputs: {a: [[1, 2], [3, 4]], b: [10, 0.5]}, outputs: {c: [[11, 2.5], [13, 4.5]]}}
  - types: {T: uint8}
    inputs: {a: [250, 1], b: 10}
    outputs: {c: [4, 11]}
