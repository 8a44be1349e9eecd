name: Upsample
domain: ai.onnx
since: 1
doc: Scales the height and the width of a batch of images.
types: {T: [float32, float64, float16, int32, int64, bool]}
inputs: {x: T}
outputs: {y: T}
attributes:
  height_scale: {type: float}
  width_scale: {type: float}
  mode: {type: string, choices: [nearest, bilinear], default: nearest}
  channels_last: {type: bool, default: false, doc: Whether axis 1 of the input and the output has moved to the end.}
handwritten: true
traits: [has_channels_last_form]
examples:
  - attributes: {height_scale: 2, width_scale: 1.5}
    inputs: {x: [[[[1, 2]]]]}
    outputs: {y: [[[[1, 1, 2], [1, 1, 2]]]]}
  - attributes: {height_scale: 1, width_scale: 2, mode: bilinear}
    inputs: {x: [[[[0, 4]]]]}
    outputs: {y: [[[[0, 2, 4, 4]]]]}
