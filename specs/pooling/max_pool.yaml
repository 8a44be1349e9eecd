name: MaxPool
domain: ai.onnx
since: 1
doc: The greatest element of each window, and its index. NaN wins, and padding never does.
types: {T: [floats, int8, uint8]}
types_since: {12: [int8, uint8], 22: [bfloat16]}
inputs: {x: T}
outputs:
  y: T
  indices: {type: int64, optional: true, doc: Where each maximum first occurs in the whole of x.}
attributes:
  kernel_shape: {type: ints, doc: The number of taps along each spatial axis.}
  strides: {type: ints, default: [], doc: The steps between windows; 1 by default.}
  pads: {type: ints, default: [], doc: The padding before each spatial axis and then that after.}
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  dilations: {type: ints, default: [], doc: The steps between taps; 1 by default.}
  ceil_mode: {type: bool, default: false, doc: Whether a last window may reach past the padding.}
  storage_order: {type: bool, default: false, doc: Whether indices count the spatial axes in column-major order.}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 8, 8]}
examples:
  - attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    inputs: {x: [[[[1, 5, 2, 0], [3, 4, 8, 8]]]]}
    outputs: {y: [[[[5, 8]]]], indices: [[[[1, 6]]]]}
  - attributes: {kernel_shape: [2, 2], strides: [2, 2], storage_order: true}
    inputs: {x: [[[[1, 5, 2, 0], [3, 4, 8, 7]]]]}
    outputs: {y: [[[[5, 8]]]], indices: [[[[2, 5]]]]}
  - types: {T: int8}
    attributes: {kernel_shape: [3], pads: [1, 1]}
    inputs: {x: [[[-4, -7, -9, -2]]]}
    outputs: {y: [[[-4, -4, -2, -2]]]}
  - attributes: {kernel_shape: [2], strides: [2], dilations: [2], ceil_mode: true}
    inputs: {x: [[[1, 9, 2, 9, 3, 9]]]}
    outputs: {y: [[[2, 3, 3]]]}
  - attributes: {kernel_shape: [2], auto_pad: SAME_UPPER}
    inputs: {x: [[[3, 1, 2]]]}
    outputs: {y: [[[3, 2, 2]]]}
  - attributes: {kernel_shape: [2], pads: [1, 0]}
    inputs: {x: [[[-3, 1, 0]]]}
    outputs: {y: [[[-3, 1, 1]]]}
