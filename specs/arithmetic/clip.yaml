name: Clip
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: Limits x to the range from min to max. If min is above max, the result is max.
types: {T: [numbers]}
types_since: {12: [integers], 13: [bfloat16]}
inputs:
  x: T
  min: {type: T, default: -inf, attribute: {before: 11}}
  max: {type: T, default: inf, attribute: {before: 11}}
outputs: {y: T}
compute: y = min(max(x, min), max)
cuda: true
examples:
  - {inputs: {x: [-3, 0.5, 9, nan], min: -1, max: 1}, outputs: {y: [-1, 0.5, 1, nan]}}
  - types: {T: int8}
    inputs: {x: [-128, 127], max: 5}
    outputs: {y: [-128, 5]}
