name: BitCast
domain: ai.onnx
since: 26
doc: The same bits as another type of the same width.
types: {T: [numbers, bool], U: [numbers, bool]}
narrow_types: {T: narrow, U: narrow}
inputs: {input: T}
outputs: {output: U}
attributes:
  to: {type: type}
handwritten: true
examples:
  - types: {T: float32, U: int32}
    attributes: {to: int32}
    inputs: {input: [1, -0.0]}
    outputs: {output: [1065353216, -2147483648]}
  - types: {T: int64, U: uint64}
    attributes: {to: uint64}
    inputs: {input: [[3, -1]]}
    outputs: {output: [[3, 18446744073709551615]]}
