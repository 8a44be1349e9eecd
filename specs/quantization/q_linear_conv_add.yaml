name: QLinearConvAdd
domain: ai.opweave
doc: >-
  saturate(round(QLinearConv(...) * y_factor + z * z_factor + shift)), for images that have their channels last.
  `rewrite=True` makes this node of a QLinearConv and a QLinearAdd.
types: {T: [uint8, int8], W: [uint8, int8], Y: [uint8, int8]}
inputs:
  x: T
  x_scale: float32
  x_zero_point: T
  w: W
  w_scale: float32
  w_zero_point: W
  y_scale: float32
  y_zero_point: Y
  z: {type: Y, doc: Has the shape of the output.}
  b: {type: int32, optional: true}
outputs: {y: Y}
attributes:
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  dilations: {type: ints, default: []}
  pads: {type: ints, default: []}
  strides: {type: ints, default: []}
  y_factor: {type: float, default: 1}
  z_factor: {type: float, default: 1}
  shift: {type: float, default: 0}
handwritten: true
traits: [takes_epilogue]
tuning: {profile: compute_bound, group: integer_product}
prepacks: [w, w_zero_point]
sample: {x: [1, n, 16, 8], x_scale: [1], x_zero_point: [1], w: [24, 8, 1, 1], w_scale: [24], w_zero_point: [1], y_scale: {values: [9]}, y_zero_point: [1], z: [1, n, 16, 24]}
examples:
  - types: {T: int8, W: int8, Y: int8}
    attributes: {pads: [1, 0], y_factor: 0.5, z_factor: 2, shift: -1}
    inputs: {x: [[[2], [4], [100]]], x_scale: 1, x_zero_point: 0, w: [[[1, 2]]], w_scale: 1, w_zero_point: 0, y_scale: 1, y_zero_point: 2, z: [[[1], [-100], [0]]]}
    outputs: {y: [[[4], [-128], [62]]]}
