name: Max
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The greatest of the inputs, or NaN if any is NaN.
types: {T: [numbers]}
types_since: {12: [integers], 13: [bfloat16]}
inputs:
  first: T
  rest: {type: T, variadic: true, default: -inf}
outputs: {y: T}
compute: y = max(first, rest)
cuda: true
examples:
  - {inputs: {first: [1, 5, nan], rest: 3}, outputs: {y: [3, 5, nan]}}
  - types: {T: int8}
    inputs: {first: [-128, 4]}
    outputs: {y: [-128, 4]}
