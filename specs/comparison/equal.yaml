name: Equal
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_attributes}
doc: True where x equals y. NaN equals nothing, and the two zeros are equal.
types: {T: [numbers, bool, string]}
types_since:
  11: [float16, float32, float64, int8, int16, unsigned]
  13: [bfloat16]
  19: [string]
inputs: {x: T, y: T}
outputs: {z: bool}
compute: z = x == y
cuda: true
examples:
  - inputs: {x: [1, 2, .nan, 0.0], y: [1, 3, .nan, -0.0]}
    outputs: {z: [true, false, false, true]}
  - types: {T: int64}
    inputs: {x: [9007199254740993, 9007199254740992], y: 9007199254740992}
    outputs: {z: [false, true]}
  - inputs: {x: [warp, weft], y: weft}
    outputs: {z: [false, true]}
