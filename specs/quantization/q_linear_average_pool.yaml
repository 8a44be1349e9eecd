name: QLinearAveragePool
domain: com.microsoft
doc: AveragePool on a quantised image.
types: {T: [uint8, int8]}
inputs:
  x: T
  x_scale: float32
  x_zero_point: {type: T, optional: true}
  y_scale: float32
  y_zero_point: {type: T, optional: true}
outputs: {y: T}
attributes:
  kernel_shape: {type: ints}
  strides: {type: ints, default: []}
  pads: {type: ints, default: []}
  dilations: {type: ints, default: []}
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  ceil_mode: {type: bool, default: false}
  count_include_pad: {type: bool, default: false}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 8, 8], x_scale: [1], y_scale: {values: [1]}}
sample_attributes: {kernel_shape: [2, 2]}
examples:
  - types: {T: uint8}
    attributes: {kernel_shape: [2], strides: [2]}
    inputs: {x: [[[1, 3, 7, 9]]], x_scale: 2, x_zero_point: 1, y_scale: 1, y_zero_point: 10}
    outputs: {y: [[[12, 24]]]}
