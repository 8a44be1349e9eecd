name: Ceil
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: Rounds x up to a whole number.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = ceil(x)
cuda: true
examples:
  - {inputs: {x: [1.2, -1.8, 3]}, outputs: {y: [2, -1, 3]}}
