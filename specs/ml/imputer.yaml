name: Imputer
domain: ai.onnx.ml
doc: Replaces the elements that stand for a missing value. NaN matches NaN.
types: {T: [float32, float64, int32, int64]}
inputs: {x: T}
outputs: {y: T}
attributes:
  imputed_value_floats: {type: floats, default: [], doc: One for all features or one for each.}
  imputed_value_int64s: {type: ints, default: [], doc: The same for integers.}
  replaced_value_float: {type: float, default: 0.0}
  replaced_value_int64: {type: int, default: 0}
handwritten: true
examples:
  - attributes: {imputed_value_floats: [5, 6], replaced_value_float: nan}
    inputs: {x: [[nan, 1], [2, nan]]}
    outputs: {y: [[5, 1], [2, 6]]}
  - types: {T: int64}
    attributes: {imputed_value_int64s: [9]}
    inputs: {x: [[0, 1]]}
    outputs: {y: [[9, 1]]}
