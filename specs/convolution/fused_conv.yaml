name: FusedConv
domain: com.microsoft
doc: activation(Conv(x, w, b) + z). ONNX Runtime's optimiser writes this node, and so does `rewrite=True`.
types: {T: [floats]}
inputs:
  x: T
  w: T
  b: {type: T, optional: true}
  z: {type: T, optional: true, doc: Has the shape of the output.}
outputs: {y: T}
attributes:
  activation:
    type: string
    default: ""
    doc: Relu, Clip, LeakyRelu, HardSigmoid, HardSwish, Sigmoid, Tanh or Silu; or empty for no activation.
  activation_params:
    type: floats
    default: []
    doc: The bounds of Clip, the alpha of LeakyRelu, or the alpha and beta of HardSigmoid.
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
sample: {x: [1, 8, n, 16], w: [24, 8, 1, 1], b: [24], z: [1, 24, n, 16]}
examples:
  - attributes: {activation: Clip, activation_params: [0, 6]}
    inputs: {x: [[[1, 2, 3, 4]]], w: [[[1, 1]]], b: [-1], z: [[[-5, 1, 1]]]}
    outputs: {y: [[[0, 5, 6]]]}
  - attributes: {activation: LeakyRelu, activation_params: [0.5]}
    inputs: {x: [[[-2, 4]]], w: [[[1]]]}
    outputs: {y: [[[-1, 4]]]}
