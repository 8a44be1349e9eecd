name: ThresholdedRelu
domain: ai.onnx
since: 1
doc: x where it is above alpha, and otherwise 0. Before opset 10 it was one of ONNX's experimental operators.
types: {T: [float16, float32, float64]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.0, doc: The threshold.}
compute: y = ThresholdedRelu(x, alpha=alpha)
examples:
  - {inputs: {x: [0.5, 1, 1.5]}, outputs: {y: [0, 0, 1.5]}}
