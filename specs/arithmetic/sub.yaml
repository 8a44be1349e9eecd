name: Sub
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_attributes, ignored_attributes: [consumed_inputs]}
doc: Subtracts b from a. Integers wrap.
types: {T: [numbers]}
types_since: {13: [bfloat16], 14: [int8, int16, uint8, uint16]}
inputs: {a: T, b: T}
outputs: {c: T}
compute: c = a - b
cuda: true
examples:
  - {inputs: {a: [1, 2.5], b: [3, 2]}, outputs: {c: [-2, 0.5]}}
  - types: {T: uint8}
    inputs: {a: [1, 5], b: 2}
    outputs: {c: [255, 3]}
