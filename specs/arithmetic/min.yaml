name: Min
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: The least of the inputs, or NaN if any is NaN.
types: {T: [numbers]}
types_since: {12: [integers], 13: [bfloat16]}
inputs:
  first: T
  rest: {type: T, variadic: true, default: inf}
outputs: {y: T}
compute: y = min(first, rest)
cuda: true
examples:
  - {inputs: {first: [1, 5, nan], rest: 3}, outputs: {y: [1, 3, nan]}}
  - types: {T: int8}
    inputs: {first: [127, -4]}
    outputs: {y: [127, -4]}
