name: ConstantOfShape
domain: ai.onnx
since: 9
doc: A tensor that holds one value throughout, by default a float32 0.
types: {T: [numbers, bool]}
types_since: {20: [bfloat16]}
narrow_types: {T: narrow}
inputs:
  shape: int64
  value: {type: T, optional: true, attribute: true}
outputs: {output: T}
handwritten: true
examples:
  - types: {T: int32}
    inputs: {shape: [2, 2], value: [7]}
    outputs: {output: [[7, 7], [7, 7]]}
  - types: {T: float32}
    inputs: {shape: [3]}
    outputs: {output: [0, 0, 0]}
