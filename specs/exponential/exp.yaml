name: Exp
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: e to the power x.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = exp(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 1, -inf]}, outputs: {y: [1, 2.718282, 0]}}
