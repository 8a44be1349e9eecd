name: ConvTranspose
domain: ai.onnx
since: 1
doc: Adds a copy of the filters, scaled by each input, to the output. It is the gradient of Conv.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: {type: T, doc: "[batch, channels, spatial...]"}
  w: {type: T, doc: "[channels, output channels / group, kernel...]"}
  b: {type: T, optional: true, doc: One for each output channel.}
outputs: {y: T}
attributes:
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  dilations: {type: ints, default: []}
  group: {type: int, default: 1}
  kernel_shape: {type: ints, default: [], doc: It must be that of the weights.}
  pads: {type: ints, default: [], doc: The amounts before each spatial axis and then those after.}
  strides: {type: ints, default: []}
  output_padding: {type: ints, default: [], doc: Further outputs at the end of each spatial axis.}
  output_shape: {type: ints, default: [], doc: The spatial lengths of the output. They then decide the pads.}
  channels_last: {type: bool, default: false, doc: Whether the images have their channels as the last axis.}
handwritten: true
traits: [reads_strides, takes_epilogue, has_channels_last_form]
prepacks: [w, b]
tuning: {profile: compute_bound, group: convolution}
sample: {x: [1, 8, n, 16], w: [8, 24, 2, 3], b: [24]}
examples:
  - attributes: {strides: [2], pads: [1, 0], output_padding: [1]}
    inputs: {x: [[[1, 2]]], w: [[[1, 10, 100]]], b: [0.5]}
    outputs: {y: [[[10.5, 102.5, 20.5, 200.5, 0.5]]]}
  - attributes: {group: 2, dilations: [1, 2], kernel_shape: [1, 2]}
    inputs: {x: [[[[1]], [[4]]]], w: [[[[1, 2]]], [[[1, -1]]]]}
    outputs: {y: [[[[1, 0, 2]], [[4, 0, -4]]]]}
  - attributes: {auto_pad: SAME_UPPER, output_shape: [2]}
    inputs: {x: [[[1, 2]]], w: [[[1, 10]]]}
    outputs: {y: [[[1, 12]]]}
