name: Scaler
domain: ai.onnx.ml
since: 1
doc: Shifts and then scales each feature.
types: {T: [float32, float64, int32, int64]}
inputs:
  x: T
  offset: {type: float32, default: 0, attribute: true, doc: One for all features or one for each.}
  scale: {type: float32, default: 1, attribute: true, doc: One for all features or one for each.}
outputs: {y: float32}
broadcast: features
compute:
  float32: y = (cast(x, float32) - offset) * scale
  numbers: y = cast((cast(x, float64) - cast(offset, float64)) * cast(scale, float64), float32)
examples:
  - types: {T: float32}
    inputs: {x: [[1, 2], [3, 4]], offset: [1, 0], scale: [2, 0.5]}
    outputs: {y: [[0, 1], [4, 2]]}
  - types: {T: int64}
    inputs: {x: [5], offset: [1]}
    outputs: {y: [4]}
