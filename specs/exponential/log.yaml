name: Log
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The natural logarithm of x.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = log(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [1, 10, 0, -1]}, outputs: {y: [0, 2.302585, -inf, nan]}}
