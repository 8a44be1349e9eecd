name: GroupNormalization
domain: ai.onnx
since: 18
doc: >-
  Gives each group of channels of each image a mean of 0 and a variance of 1, and then scales and shifts each
  channel. The scale and the bias may instead have a value for each group, as before opset 21.
types: {T: [floats]}
inputs: {x: T, scale: T, bias: T}
outputs: {y: T}
attributes:
  num_groups: {type: int, doc: It must divide the number of channels.}
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
ignored_attributes: [stash_type]
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 64], scale: [4], bias: [4]}
examples:
  - attributes: {num_groups: 2, epsilon: 0}
    inputs: {x: [[[1], [5], [8], [0]]], scale: [1, 2, 3, 4], bias: [10, 20, 30, 40]}
    outputs: {y: [[[9], [22], [33], [36]]]}
  - attributes: {num_groups: 1, epsilon: 9}
    inputs: {x: [[[0, 0], [8, 8]]], scale: [5, 10], bias: [1, 0]}
    outputs: {y: [[[-3, -3], [8, 8]]]}
