name: GlobalLpPool
domain: ai.onnx
since: 2
doc: The p-norm of each channel of each image.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  p: {type: int, default: 2}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
tuning: {profile: compute_bound}
sample: {x: [n, 4, 8, 8]}
examples:
  - {inputs: {x: [[[[1, -2], [2, 4]], [[3, 0], [0, 0]]]]}, outputs: {y: [[[[5]], [[3]]]]}}
  - {attributes: {p: 3}, inputs: {x: [[[3, -4, 5]]]}, outputs: {y: [[[6]]]}}
