name: Dropout
domain: ai.onnx
since: 10
doc: Its input. In training mode, it zeroes a share of the elements at random and scales up the rest.
types: {T: [floats], R: [floats]}
types_since: {13: [bfloat16]}
narrow_types: {T: [float8], R: [float8]}
inputs:
  data: T
  ratio: {type: R, optional: true, attribute: {before: 12}, doc: The share to drop; a half by default.}
  training_mode: {type: bool, optional: true}
  seed: {type: int64, optional: true, attribute: true}
outputs:
  output: T
  mask: {type: bool, optional: true, doc: Which elements are kept.}
handwritten: true
traits: [random]
examples:
  - {inputs: {data: [1, 2], ratio: 0.5}, outputs: {output: [1, 2], mask: [true, true]}}
  - {inputs: {data: [1, 2], ratio: 0, training_mode: true}, outputs: {output: [1, 2]}}
