name: Resize
domain: ai.onnx
since: 10
doc: Interpolates x at each output's index divided by the scale. Nearest rounds down, or up where an axis shrinks.
types: {T: [float32, float64, float16, integers, bool, string]}
inputs:
  x: T
  scales: {type: float32, doc: A factor for each axis. The lengths are rounded down.}
outputs: {y: T}
attributes:
  mode: {type: string, choices: [nearest, linear], default: nearest}
  channels_last: {type: bool, default: false, doc: Whether axis 1 of the input and the output has moved to the end. Lists still count it as axis 1.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 16, 16], scales: {values: [1, 2, 2]}}
examples:
  - {inputs: {x: [1, 2, 3, 4], scales: [0.75]}, outputs: {y: [1, 3, 4]}}
  - attributes: {mode: linear}
    inputs: {x: [[0, 4], [2, 8]], scales: [1, 2]}
    outputs: {y: [[0, 2, 4, 4], [2, 5, 8, 8]]}
