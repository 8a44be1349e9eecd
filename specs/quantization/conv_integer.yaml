name: ConvInteger
domain: ai.onnx
since: 10
doc: The exact convolution of x - x_zero_point with w - w_zero_point.
types: {T: [uint8, int8], W: [uint8, int8]}
inputs:
  x: T
  w: W
  x_zero_point: {type: T, optional: true}
  w_zero_point: {type: W, optional: true, doc: "One, or one for each output channel."}
outputs: {y: int32}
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
sample: {x: [1, 8, n, 16], w: [24, 8, 1, 3]}
examples:
  - types: {T: uint8, W: uint8}
    attributes: {pads: [1, 0]}
    inputs: {x: [[[2, 3, 4]]], w: [[[3, 12]]], x_zero_point: 1, w_zero_point: 2}
    outputs: {y: [[[10, 21, 32]]]}
  - types: {T: int8, W: int8}
    attributes: {auto_pad: VALID, dilations: [2], group: 2, kernel_shape: [2], strides: [2]}
    inputs: {x: [[[1, 2, 3], [4, 5, 6]]], w: [[[1, 1]], [[1, -1]]]}
    outputs: {y: [[[4], [-2]]]}
