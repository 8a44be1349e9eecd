name: Conv
domain: ai.onnx
since: 1
doc: Slides filters over an image with one, two or three spatial axes.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: {type: T, doc: "[batch, channels, spatial...]"}
  w: {type: T, doc: "[output channels, channels / group, kernel...]"}
  b: {type: T, optional: true, doc: One for each output channel.}
outputs: {y: T}
attributes:
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  dilations: {type: ints, default: []}
  group: {type: int, default: 1}
  kernel_shape: {type: ints, default: [], doc: It must be that of the weights.}
  pads: {type: ints, default: [], doc: The amounts before each spatial axis and then those after.}
  strides: {type: ints, default: []}
  channels_last: {type: bool, default: false, doc: Whether the images have their channels as the last axis.}
handwritten: true
traits: [reads_strides, takes_epilogue, has_channels_last_form]
prepacks: [w, b]
tuning: {profile: compute_bound, group: convolution}
sample: {x: [1, 8, n, 16], w: [24, 8, 1, 3], b: [24]}
examples:
  - attributes: {pads: [1, 0], strides: [2]}
    inputs: {x: [[[1, 2, 3, 4, 5]]], w: [[[1, 10]], [[2, 0]]], b: [100, 0]}
    outputs: {y: [[[110, 132, 154], [0, 4, 8]]]}
  - attributes: {group: 2, dilations: [1, 2], kernel_shape: [1, 2]}
    inputs: {x: [[[[1, 2, 3]], [[4, 5, 6]]]], w: [[[[1, 1]]], [[[1, -1]]]]}
    outputs: {y: [[[[4]], [[-2]]]]}
  - attributes: {auto_pad: SAME_UPPER}
    inputs: {x: [[[[1, 2], [3, 4]]]], w: [[[[1, 1], [1, 1]]]]}
    outputs: {y: [[[[10, 6], [7, 4]]]]}
