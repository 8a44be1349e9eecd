name: HardSigmoid
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: A line, limited to the range from 0 to 1. Where it nears 0, the error bound counts in units of beta.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 0.2, doc: The slope.}
  beta: {type: float, default: 0.5, doc: The value at 0.}
compute: y = max(0, min(1, alpha * x + beta))
max_ulp: 1
gradient: grad_x = where(y > 0 and y < 1, alpha * grad_y, 0)
cuda: true
examples:
  - {inputs: {x: [-5, 1, 5]}, outputs: {y: [0, 0.7, 1]}}
