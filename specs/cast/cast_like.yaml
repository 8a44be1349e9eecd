name: CastLike
domain: ai.onnx
since: 15
doc: Converts x, as Cast does, to the type of another tensor.
types: {T: [any], U: [any]}
inputs: {x: T, target_type: U}
outputs: {y: U}
ignored_attributes: [saturate, round_mode]
compute: y = cast(x, U)
examples:
  - types: {T: float32, U: int32}
    inputs: {x: [1.9, -1.9], target_type: [0, 0, 0]}
    outputs: {y: [1, -1]}
