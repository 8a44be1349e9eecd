name: Binarizer
domain: ai.onnx.ml
since: 1
doc: 1 where x is above the threshold, and otherwise 0.
types: {T: [float32, float64, int32, int64]}
inputs: {x: T}
outputs: {y: T}
attributes:
  threshold: {type: float, default: 0.0, doc: The greatest value that gives 0.}
compute:
  floats: y = where(x > threshold, 1, 0)
  integers: y = where(cast(x, float64) > threshold, 1, 0)
examples:
  - attributes: {threshold: 1.5}
    inputs: {x: [1.5, 2, -3]}
    outputs: {y: [0, 1, 0]}
  - types: {T: int64}
    attributes: {threshold: -0.5}
    inputs: {x: [0, -1]}
    outputs: {y: [1, 0]}
