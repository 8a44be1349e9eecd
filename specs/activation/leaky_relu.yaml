name: LeakyRelu
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: Scales the negative values of x.
types: {T: [floats]}
types_since: {16: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 0.01, doc: The slope below 0.}
compute: y = where(x < 0, alpha * x, x)
gradient: grad_x = where(x > 0, grad_y, alpha * grad_y)
cuda: true
examples:
  - attributes: {alpha: 0.25}
    inputs: {x: [-8, 3]}
    outputs: {y: [-2, 3]}
