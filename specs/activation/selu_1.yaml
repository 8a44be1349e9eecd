name: Selu
domain: ai.onnx
since: 1
doc: Elu, scaled so that a layer keeps its mean and variance. Its defaults have fewer digits than they do later.
types: {T: [float32, float64, float16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.6732, doc: The depth of the curve.}
  gamma: {type: float, default: 1.0507, doc: The scale.}
ignored_attributes: [consumed_inputs]
compute: y = gamma * Elu(x, alpha=alpha)
max_ulp: 6
examples:
  - {inputs: {x: [-1, 0, 2]}, outputs: {y: [-1.111288, 0, 2.1014]}}
