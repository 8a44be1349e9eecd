name: BatchNormalization
domain: ai.onnx
since: 14
doc: >-
  Normalises each channel by the given mean and variance, and then scales and shifts it. In training mode it
  takes the batch's own instead, and blends them into the given ones.
types: {T: [floats], V: [floats], U: [floats]}
inputs: {x: T, scale: V, bias: V, input_mean: U, input_var: U}
outputs:
  y: T
  running_mean: {type: U, optional: true, doc: Only in training mode.}
  running_var: {type: U, optional: true, doc: Only in training mode.}
attributes:
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
  momentum: {type: float, default: 0.9, doc: The weight of the given statistics in the running ones.}
  training_mode: {type: bool, default: false}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 64], scale: [4], bias: [4], input_mean: [4], input_var: {values: [1, 2, 3, 4]}}
examples:
  - attributes: {epsilon: 0}
    inputs: {x: [[[1, 5], [8, 2]]], scale: [1, 2], bias: [10, 20], input_mean: [1, 5], input_var: [4, 9]}
    outputs: {y: [[[10, 12], [22, 18]]]}
  - types: {T: float16, V: float32, U: float32}
    attributes: {epsilon: 0, momentum: 0.75, training_mode: true}
    inputs: {x: [[1, 8], [5, 0]], scale: [1, 2], bias: [10, 20], input_mean: [7, 0], input_var: [8, 4]}
    outputs: {y: [[9, 22], [11, 18]], running_mean: [6, 1], running_var: [7, 7]}
