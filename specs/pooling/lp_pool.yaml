name: LpPool
domain: ai.onnx
since: 2
doc: The p-norm of each window.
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
  p: {type: int, default: 2}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
tuning: {profile: compute_bound}
sample: {x: [n, 4, 8, 8]}
examples:
  - attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    inputs: {x: [[[[1, -2, 3, 0], [2, 4, 0, -4]]]]}
    outputs: {y: [[[[5, 5]]]]}
  - attributes: {kernel_shape: [2], pads: [1, 0], dilations: [2], p: 1}
    inputs: {x: [[[1, -2, 3, -4]]]}
    outputs: {y: [[[2, 4, 6]]]}
  - attributes: {kernel_shape: [3], strides: [3], ceil_mode: true, p: 3}
    inputs: {x: [[[3, -4, 5, 0, 2]]]}
    outputs: {y: [[[6, 2]]]}
