name: Abs
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The absolute value of x.
types: {T: [numbers]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = abs(x)
cuda: true
examples:
  - {inputs: {x: [-1.5, 2, -inf]}, outputs: {y: [1.5, 2, inf]}}
