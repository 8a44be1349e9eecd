name: DepthwiseBlock
domain: ai.opweave
doc: >-
  A depthwise convolution between two pointwise ones, each with an activation, as in MobileNet. The images are
  [batch, height, width, channels], and the weights are as Conv takes them. `rewrite=True` makes this node.
types: {T: [float32]}
inputs:
  x: T
  expand_w: {type: T, optional: true}
  expand_b: {type: T, optional: true}
  w: T
  b: {type: T, optional: true}
  project_w: {type: T, optional: true}
  project_b: {type: T, optional: true}
  z: {type: T, optional: true, doc: Is added to the projection before its activation.}
outputs: {y: T}
attributes:
  activations: {type: strings, default: ["", "", ""], doc: One of FusedConv's for each layer.}
  activation_params: {type: floats, default: [], doc: Those of each activation in turn.}
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  dilations: {type: ints, default: []}
  pads: {type: ints, default: []}
  strides: {type: ints, default: []}
handwritten: true
prepacks: [expand_w, expand_b, w, b, project_w, project_b]
tuning: {profile: compute_bound, group: convolution}
sample: {x: [1, n, 16, 8], expand_w: [24, 8, 1, 1], w: [24, 1, 1, 3], project_w: [8, 24, 1, 1]}
examples:
  - attributes: {activations: [Relu, "", Clip], activation_params: [0, 20]}
    inputs:
      x: [[[[1], [-2], [3]]]]
      expand_w: [[[[1]]], [[[-1]]]]
      w: [[[[1, 10]]], [[[2, 3]]]]
      b: [0, 1]
      project_w: [[[[1]], [[2]]]]
      z: [[[[1], [1]]]]
    outputs: {y: [[[[16], [20]]]]}
