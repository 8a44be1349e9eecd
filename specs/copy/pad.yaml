name: Pad
domain: ai.onnx
since: 2
doc: Adds elements before and after each axis, or removes them for a negative amount.
types: {T: [any], I: [int64, int32]}
types_since: {11: [integers], 13: [bfloat16, bool, string]}
narrow_types: {T: narrow}
inputs:
  data: T
  pads: {type: int64, attribute: {before: 11}, doc: The amounts before each axis and then those after.}
  constant_value: {type: T, optional: true, attribute: {before: 11, name: value}}
  axes: {type: I, optional: true}
outputs: {output: T}
attributes:
  mode: {type: string, choices: [constant, reflect, edge, wrap], default: constant}
handwritten: true
traits: [reads_strides]
sample: {data: [n, 64], pads: {values: [0, 1, 0, 1]}}
examples:
  - inputs: {data: [[1, 2]], pads: [1, 0, 0, 1], constant_value: 9}
    outputs: {output: [[9, 9, 9], [1, 2, 9]]}
  - attributes: {mode: reflect}
    inputs: {data: [1, 2, 3], pads: [3, 1]}
    outputs: {output: [2, 3, 2, 1, 2, 3, 2]}
  - attributes: {mode: edge}
    inputs: {data: [1, 2, 3], pads: [-1, 2]}
    outputs: {output: [2, 3, 3, 3]}
  - attributes: {mode: wrap}
    inputs: {data: [1, 2, 3], pads: [4, 1]}
    outputs: {output: [3, 1, 2, 3, 1, 2, 3, 1]}
