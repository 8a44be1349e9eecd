name: DeformConv
domain: ai.onnx
since: 19
doc: A convolution in which each tap of each output is moved by an offset, and reads x by linear interpolation. Beyond x lie zeros.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: T
  w: {type: T, doc: "The filters, the channels of a group, and the kernel."}
  offset: {type: T, doc: "In pixels. Its channels count the offset groups, the taps, and the spatial axes from the outermost."}
  b: {type: T, optional: true, doc: Added for each filter.}
  mask: {type: T, optional: true, doc: A factor for each sample. Its channels count the offset groups and the taps.}
outputs: {y: T}
attributes:
  group: 1
  offset_group: {type: int, default: 1, doc: The runs of channels that have offsets and masks of their own.}
  kernel_shape: {type: ints, default: [], doc: That of w by default.}
  strides: {type: ints, default: [], doc: 1 by default.}
  dilations: {type: ints, default: [], doc: 1 by default.}
  pads: {type: ints, default: [], doc: Before each axis and then after each.}
handwritten: true
tuning: {profile: compute_bound}
sample: {x: [n, 8, 6, 6], w: [8, 8, 3, 3], offset: [n, 18, 4, 4]}
examples:
  - attributes: {kernel_shape: [2, 2]}
    inputs:
      x: [[[[2, 4], [6, 8]]]]
      w: [[[[1, 0], [0, 1]]]]
      offset: [[[[0]], [[0.5]], [[0]], [[0]], [[0]], [[0]], [[0.5]], [[0]]]]
    outputs: {y: [[[[7]]]]}
  - attributes: {group: 2, strides: [3, 3], dilations: [2, 2], pads: [1, 0, 0, 0]}
    inputs:
      x: [[[[2, 4], [6, 8]], [[1, 3], [5, 7]]]]
      w: [[[[1]]], [[[2]]]]
      offset: [[[[1.5]], [[1]]]]
      b: [1, 0]
      mask: [[[[0.5]]]]
    outputs: {y: [[[[4]], [[5]]]]}
  - attributes: {offset_group: 2, strides: [2, 2]}
    inputs: {x: [[[[2, 0], [0, 0]], [[8, 0], [0, 0]]]], w: [[[[1]], [[1]]]], offset: [[[[0]], [[0]], [[0.5]], [[0]]]]}
    outputs: {y: [[[[6]]]]}
