name: Mod
domain: ai.onnx
since: 10
doc: The remainder of a over b. For integers it is 0 if b is.
types: {T: [numbers]}
types_since: {13: [bfloat16]}
inputs: {a: T, b: T}
outputs: {c: T}
attributes:
  fmod: {type: bool, default: false, doc: Whether the result has the sign of a rather than that of b.}
compute: c = where(fmod, fmod(a, b), a % b)
cuda: true
examples:
  - types: {T: int32}
    inputs: {a: [7, -7, 7, 7], b: [3, 3, -3, 0]}
    outputs: {c: [1, 2, -2, 0]}
  - attributes: {fmod: true}
    inputs: {a: [7.5, -7.5], b: 2}
    outputs: {c: [1.5, -1.5]}
