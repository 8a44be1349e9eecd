name: EyeLike
domain: ai.onnx
since: 9
doc: A matrix of the input's shape, with ones on one diagonal and zeros elsewhere.
types: {T: [numbers, bool], U: [numbers, bool]}
types_since: {22: [bfloat16]}
inputs: {input: T}
outputs: {output: U}
attributes:
  dtype: {type: type, default: undefined, doc: By default the input's type.}
  k: {type: int, default: 0, doc: How far the diagonal lies above the main one.}
handwritten: true
traits: [reads_strides]
examples:
  - types: {U: int32}
    attributes: {dtype: int32, k: 1}
    inputs: {input: [[1, 2, 3], [4, 5, 6]]}
    outputs: {output: [[0, 1, 0], [0, 0, 1]]}
  - types: {T: bool, U: bool}
    attributes: {k: -1}
    inputs: {input: [[0, 0], [0, 0]]}
    outputs: {output: [[false, false], [true, false]]}
