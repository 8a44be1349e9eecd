name: Relu
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: x where it is positive, and otherwise 0.
types: {T: [floats, signed]}
types_since: {13: [bfloat16], 14: [signed]}
inputs: {x: T}
outputs: {y: T}
compute: y = max(x, 0)
gradient: grad_x = where(x <= 0, 0, grad_y)
cuda: true
examples:
  - {inputs: {x: [-2, 0, 3, nan]}, outputs: {y: [0, 0, 3, nan]}}
