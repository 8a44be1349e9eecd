name: Celu
domain: ai.onnx
since: 12
doc: Elu, with a slope of 1 at 0 whatever alpha is.
types: {T: [floats]}
types_since: {28: [float64, float16, bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.0, doc: The depth of the curve.}
compute: y = where(x < 0, alpha * expm1(x / alpha), x)
max_ulp: 6
cuda: true
examples:
  - attributes: {alpha: 2}
    inputs: {x: [-2, 0, 3]}
    outputs: {y: [-1.264241, 0, 3]}
