name: CategoryMapper
domain: ai.onnx.ml
doc: Turns strings into the integers that they are paired with, or integers into strings.
types: {T: [string, int64], U: [int64, string]}
inputs: {x: T}
outputs: {y: U}
attributes:
  cats_strings: {type: strings, default: []}
  cats_int64s: {type: ints, default: []}
  default_int64: {type: int, default: -1}
  default_string: {type: string, default: _Unused}
handwritten: true
prepacks: []
examples:
  - attributes: {cats_strings: [a, b], cats_int64s: [5, 7]}
    inputs: {x: [b, c]}
    outputs: {y: [7, -1]}
  - attributes: {cats_strings: [a, b], cats_int64s: [5, 7]}
    inputs: {x: [5, 6]}
    outputs: {y: [a, _Unused]}
