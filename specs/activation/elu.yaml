name: Elu
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: x where it is positive, and otherwise a curve that falls to -alpha.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.0, doc: The depth of the curve.}
compute: y = where(x < 0, alpha * expm1(x), x)
max_ulp: 5
gradient: grad_x = where(x <= 0, alpha * exp(x) * grad_y, grad_y)
cuda: true
examples:
  - attributes: {alpha: 2}
    inputs: {x: [-1, 0, 3]}
    outputs: {y: [-1.264241, 0, 3]}
