name: GlobalLpPool
domain: ai.onnx
since: 1
doc: The p-norm of each channel of each image, where p need not be whole.
types: {T: [float32, float64, float16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  p: {type: float, default: 2.0}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
examples:
  - {attributes: {p: 0.5}, inputs: {x: [[[1, -4], [9, 0]]]}, outputs: {y: [[[9], [9]]]}}
