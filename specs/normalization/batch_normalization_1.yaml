name: BatchNormalization
domain: ai.onnx
since: 1
doc: >-
  Normalises each channel by the given mean and variance, and then scales and shifts it. With more than one
  output it is training: it takes the batch's own instead, and blends them into the given ones.
types: {T: [float32, float64, float16]}
inputs: {x: T, scale: T, bias: T, mean: T, var: T}
outputs:
  y: T
  running_mean: {type: T, optional: true}
  running_var: {type: T, optional: true}
  saved_mean: {type: T, optional: true, doc: The mean of the batch.}
  saved_var: {type: T, optional: true, doc: The variance of the batch.}
attributes:
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
  momentum: {type: float, default: 0.9, doc: The weight of the given statistics in the running ones.}
  spatial: {type: bool, default: true, doc: If not then each place may have parameters of its own.}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
ignored_attributes: [is_test, consumed_inputs]
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 64], scale: [4], bias: [4], mean: [4], var: {values: [1, 2, 3, 4]}}
examples:
  - attributes: {epsilon: 0}
    inputs: {x: [[[1, 5], [8, 2]]], scale: [1, 2], bias: [10, 20], mean: [1, 5], var: [4, 9]}
    outputs: {y: [[[10, 12], [22, 18]]]}
  - attributes: {epsilon: 0, momentum: 0.75}
    inputs: {x: [[1, 8], [5, 0]], scale: [1, 2], bias: [10, 20], mean: [7, 0], var: [8, 4]}
    outputs:
      y: [[9, 22], [11, 18]]
      running_mean: [6, 1]
      running_var: [7, 7]
      saved_mean: [3, 4]
      saved_var: [4, 16]
