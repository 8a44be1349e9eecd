name: QLinearSoftmax
domain: com.microsoft
doc: Softmax on a quantised operand.
types: {T: [uint8, int8]}
inputs:
  x: T
  x_scale: float32
  x_zero_point: {type: T, optional: true}
  y_scale: float32
  y_zero_point: {type: T, optional: true}
outputs: {y: T}
attributes:
  opset: {type: int, doc: "That of the Softmax. Before 13, all the axes from the given one on make a row."}
  axis: {type: int, default: -1}
handwritten: true
sample: {x: [n, 64], x_scale: {values: [1]}, y_scale: {values: [1]}}
examples:
  - types: {T: uint8}
    attributes: {opset: 13}
    inputs: {x: [[7, 7], [200, 0]], x_scale: 1, y_scale: 0.00390625, y_zero_point: 0}
    outputs: {y: [[128, 128], [255, 0]]}
