name: Sqrt
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The square root of x, or NaN if x is negative.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = sqrt(x)
cuda: true
examples:
  - {inputs: {x: [2.25, 0, -1]}, outputs: {y: [1.5, 0, nan]}}
