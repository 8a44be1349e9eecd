name: Floor
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: Rounds x down to a whole number.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = floor(x)
cuda: true
examples:
  - {inputs: {x: [1.8, -1.2, 3]}, outputs: {y: [1, -2, 3]}}
