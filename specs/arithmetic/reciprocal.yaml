name: Reciprocal
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: One over x.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = 1 / x
cuda: true
examples:
  - {inputs: {x: [4, -0.5, 0]}, outputs: {y: [0.25, -2, inf]}}
