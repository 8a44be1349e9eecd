name: QLinearConcat
domain: com.microsoft
doc: Concat on quantised tensors, each with a scale and a zero point of its own.
types: {T: [uint8, int8], V: [float32, uint8, int8]}
inputs:
  y_scale: float32
  y_zero_point: T
  inputs: {type: V, variadic: true, doc: "A tensor, its scale and its zero point, for each in turn."}
outputs: {y: T}
attributes:
  axis: {type: int}
handwritten: true
examples:
  - types: {T: uint8, V: uint8}
    attributes: {axis: 0}
    inputs: {y_scale: 2, y_zero_point: 1, inputs: [[3, 4], 2, 1, [5], 4, 2]}
    outputs: {y: [3, 4, 7]}
