name: Tanh
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The hyperbolic tangent of x.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = tanh(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 1, -100]}, outputs: {y: [0, 0.761594, -1]}}
