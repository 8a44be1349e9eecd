name: GlobalMaxPool
domain: ai.onnx
since: 1
doc: The greatest element of each channel of each image. NaN wins.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 4, 8, 8]}
examples:
  - {inputs: {x: [[[[1, 5], [3, 4]], [[-2, -1], [-8, -3]]]]}, outputs: {y: [[[[5]], [[-1]]]]}}
