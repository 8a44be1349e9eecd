name: Sum
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The sum of the inputs, from the first to the last.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs:
  first: T
  rest: {type: T, variadic: true, default: -0.0}
outputs: {y: T}
compute: y = first + rest
cuda: true
examples:
  - {inputs: {first: [1, 2], rest: [[10], [20]]}, outputs: {y: [[11, 12], [21, 22]]}}
  - {inputs: {first: [1.5]}, outputs: {y: [1.5]}}
