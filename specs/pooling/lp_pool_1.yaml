name: LpPool
domain: ai.onnx
since: 1
doc: The p-norm of each window, where p need not be whole.
types: {T: [float32, float64, float16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  kernel_shape: {type: ints, doc: The number of taps along each spatial axis.}
  strides: {type: ints, default: [], doc: The steps between windows; 1 by default.}
  pads: {type: ints, default: [], doc: The padding before each spatial axis and then that after.}
  auto_pad: {type: string, choices: [NOTSET, SAME_UPPER, SAME_LOWER, VALID], default: NOTSET}
  p: {type: float, default: 2.0}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
examples:
  - attributes: {kernel_shape: [2], strides: [2], p: 0.5}
    inputs: {x: [[[1, -4, 9, 0]]]}
    outputs: {y: [[[9, 9]]]}
  - attributes: {kernel_shape: [2], pads: [1, 0]}
    inputs: {x: [[[3, -4]]]}
    outputs: {y: [[[3, 5]]]}
