name: LabelEncoder
domain: ai.onnx.ml
since: 1
doc: Turns strings into their positions among the classes, or positions into strings.
types: {T: [string, int64], U: [int64, string]}
inputs: {x: T}
outputs: {y: U}
attributes:
  classes_strings: {type: strings, default: []}
  default_int64: {type: int, default: -1}
  default_string: {type: string, default: _Unused}
handwritten: true
prepacks: []
examples:
  - {attributes: {classes_strings: [a, b]}, inputs: {x: [b, c]}, outputs: {y: [1, -1]}}
  - {attributes: {classes_strings: [a, b]}, inputs: {x: [0, 2]}, outputs: {y: [a, _Unused]}}
