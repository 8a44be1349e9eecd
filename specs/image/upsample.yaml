name: Upsample
domain: ai.onnx
since: 7
doc: Interpolates x at each output's index divided by the scale. Resize took its place in opset 10.
types: {T: [float32, float64, float16, integers, bool, string]}
inputs:
  x: T
  scales: {type: float32, attribute: {before: 9}, doc: A factor for each axis. The lengths are rounded down.}
outputs: {y: T}
attributes:
  mode: {type: string, choices: [nearest, linear, bilinear], default: nearest, doc: The last two are the same.}
  channels_last: {type: bool, default: false, doc: Whether axis 1 of the input and the output has moved to the end. Lists still count it as axis 1.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 16, 16], scales: {values: [1, 2, 2]}}
examples:
  - {inputs: {x: [[1, 2]], scales: [2, 1.5]}, outputs: {y: [[1, 1, 2], [1, 1, 2]]}}
  - attributes: {mode: linear}
    inputs: {x: [0, 4], scales: [4]}
    outputs: {y: [0, 1, 2, 3, 4, 4, 4, 4]}
  - {inputs: {x: [[[[1, 2]]]], scales: [1, 1, 2, 2]}, outputs: {y: [[[[1, 1, 2, 2], [1, 1, 2, 2]]]]}}
