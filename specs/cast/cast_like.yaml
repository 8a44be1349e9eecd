name: CastLike
domain: ai.onnx
since: 15
doc: Converts x, as Cast does, to the type of another tensor.
types: {T: [any], U: [any]}
narrow_types: {T: narrow, U: narrow}
inputs: {x: T, target_type: U}
outputs: {y: U}
attributes:
  saturate: {type: bool, default: true, doc: Whether what is too large for a float8 becomes its largest value.}
  round_mode: {type: string, choices: [up, down, nearest], default: up, doc: For float8_e8m0fnu.}
compute: y = cast(x, U)
examples:
  - types: {T: float32, U: int32}
    inputs: {x: [1.9, -1.9], target_type: [0, 0, 0]}
    outputs: {y: [1, -1]}
