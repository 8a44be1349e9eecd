name: Selu
domain: ai.onnx
since: 6
doc: Elu, scaled so that a layer keeps its mean and variance.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.6732631921768188, doc: The depth of the curve.}
  gamma: {type: float, default: 1.0507010221481323, doc: The scale.}
compute: y = gamma * Elu(x, alpha=alpha)
max_ulp: 6
cuda: true
examples:
  - {inputs: {x: [-1, 0, 2]}, outputs: {y: [-1.111331, 0, 2.101402]}}
