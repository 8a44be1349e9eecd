name: QLinearConv
domain: ai.onnx
since: 10
doc: Conv on quantised operands, with exact totals that are quantised again.
types: {T: [uint8, int8], W: [uint8, int8], Y: [uint8, int8]}
inputs:
  x: T
  x_scale: float32
  x_zero_point: T
  w: W
  w_scale: {type: float32, doc: "One, or one for each output channel."}
  w_zero_point: W
  y_scale: float32
  y_zero_point: Y
  b: {type: int32, optional: true, doc: It is added to the totals.}
outputs: {y: Y}
attributes:
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  dilations: {type: ints, default: []}
  group: {type: int, default: 1}
  kernel_shape: {type: ints, default: [], doc: It must be that of the weights.}
  pads: {type: ints, default: [], doc: The amounts before each spatial axis and then those after.}
  strides: {type: ints, default: []}
  channels_last: {type: bool, default: false, doc: Whether the images have their channels as the last axis.}
handwritten: true
traits: [takes_epilogue, has_channels_last_form]
tuning: {profile: compute_bound, group: integer_product}
prepacks: [w, w_zero_point]
sample: {x: [1, 8, n, 16], x_scale: [1], x_zero_point: [1], w: [24, 8, 1, 3], w_scale: [24], w_zero_point: [1], y_scale: {values: [9]}, y_zero_point: [1]}
examples:
  - types: {T: uint8, W: uint8, Y: uint8}
    attributes: {pads: [1, 0]}
    inputs: {x: [[[2, 3, 4]]], x_scale: 1, x_zero_point: 1, w: [[[3, 12]]], w_scale: 0.5, w_zero_point: 2, y_scale: 2, y_zero_point: 100, b: [-1]}
    outputs: {y: [[[102, 105, 108]]]}
  - types: {T: int8, W: int8, Y: int8}
    attributes: {auto_pad: VALID, dilations: [2], group: 2, kernel_shape: [2], strides: [2]}
    inputs: {x: [[[1, 2, 3], [4, 5, 6]]], x_scale: 1, x_zero_point: 0, w: [[[1, 1]], [[1, -1]]], w_scale: 1, w_zero_point: 0, y_scale: 1, y_zero_point: 0}
    outputs: {y: [[[4], [-2]]]}
