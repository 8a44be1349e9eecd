name: QLinearGlobalAveragePool
domain: com.microsoft
doc: GlobalAveragePool on a quantised image.
types: {T: [uint8, int8]}
inputs:
  x: T
  x_scale: float32
  x_zero_point: {type: T, optional: true}
  y_scale: float32
  y_zero_point: {type: T, optional: true}
outputs: {y: T}
attributes:
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 8, 8], x_scale: [1], y_scale: {values: [1]}}
examples:
  - types: {T: uint8}
    inputs: {x: [[[1, 3, 7, 9]]], x_scale: 2, x_zero_point: 1, y_scale: 1, y_zero_point: 10}
    outputs: {y: [[[18]]]}
