name: Mean
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The mean of the inputs.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs:
  first: T
  rest: {type: T, variadic: true, default: -0.0}
outputs: {y: T}
compute: |
  total = first + rest
  y = where(is_last, total / count, total)
cuda: true
examples:
  - {inputs: {first: [1, 2], rest: [2, 8]}, outputs: {y: [1.5, 5]}}
  - {inputs: {first: [3]}, outputs: {y: [3]}}
