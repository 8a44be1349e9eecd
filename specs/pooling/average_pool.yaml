name: AveragePool
domain: ai.onnx
since: 1
doc: The mean of each window.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  kernel_shape: {type: ints, doc: The number of taps along each spatial axis.}
  strides: {type: ints, default: [], doc: The steps between windows; 1 by default.}
  pads: {type: ints, default: [], doc: The padding before each spatial axis and then that after.}
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  dilations: {type: ints, default: [], doc: The steps between taps; 1 by default.}
  ceil_mode: {type: bool, default: false, doc: Whether a last window may reach past the padding.}
  count_include_pad: {type: bool, default: false, doc: Whether the padding counts as zeros.}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 8, 8]}
examples:
  - attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    inputs: {x: [[[[1, 5, 2, 0], [3, 3, 8, 8]]]]}
    outputs: {y: [[[[3, 4.5]]]]}
  - attributes: {kernel_shape: [3], pads: [1, 1]}
    inputs: {x: [[[3, 6, 9]]]}
    outputs: {y: [[[4.5, 6, 7.5]]]}
  - doc: The last window has a tap on the input, one on the padding, and one past it that does not count.
    attributes: {kernel_shape: [3], strides: [2], pads: [1, 1], ceil_mode: true, count_include_pad: true}
    inputs: {x: [[[3, 6, 9, 12]]]}
    outputs: {y: [[[3, 9, 6]]]}
  - attributes: {kernel_shape: [2], dilations: [2], auto_pad: SAME_LOWER}
    inputs: {x: [[[1, 2, 5]]]}
    outputs: {y: [[[2, 3, 2]]]}
