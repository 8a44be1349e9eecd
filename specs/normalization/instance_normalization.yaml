name: InstanceNormalization
domain: ai.onnx
since: 1
doc: Gives each channel of each image a mean of 0 and a variance of 1, and then scales and shifts it.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T, scale: T, bias: T}
outputs: {y: T}
attributes:
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
ignored_attributes: [consumed_inputs]
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 64], scale: [4], bias: [4]}
examples:
  - attributes: {epsilon: 0}
    inputs: {x: [[[1, 5], [8, 0]]], scale: [1, 2], bias: [10, 20]}
    outputs: {y: [[[9, 11], [22, 18]]]}
  - attributes: {epsilon: 9}
    inputs: {x: [[[[0, 8], [8, 0]]], [[[3, 3], [3, 3]]]], scale: [5], bias: [1]}
    outputs: {y: [[[[-3, 5], [5, -3]]], [[[1, 1], [1, 1]]]]}
