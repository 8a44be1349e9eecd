name: LabelEncoder
domain: ai.onnx.ml
since: 2
doc: Replaces each key by its value. NaN matches NaN, and the last of equal keys counts.
types:
  T: [string, int64, float32, int32, int16, float64]
  U: [string, int64, float32, int32, int16, float64]
types_since: {4: [int32, int16, float64]}
inputs: {x: T}
outputs: {y: U}
attributes:
  keys_floats: {type: floats, default: []}
  keys_int64s: {type: ints, default: []}
  keys_strings: {type: strings, default: []}
  keys_tensor: {type: tensor, default: []}
  values_floats: {type: floats, default: []}
  values_int64s: {type: ints, default: []}
  values_strings: {type: strings, default: []}
  values_tensor: {type: tensor, default: []}
  default_float: {type: float, default: -0.0}
  default_int64: {type: int, default: -1}
  default_string: {type: string, default: _Unused}
  default_tensor: {type: tensor, default: []}
handwritten: true
prepacks: []
examples:
  - types: {T: string, U: int64}
    attributes: {keys_strings: [a, b], values_int64s: [5, 6]}
    inputs: {x: [b, c, a]}
    outputs: {y: [6, -1, 5]}
  - types: {T: float32, U: string}
    attributes: {keys_floats: [nan, 1], values_strings: [missing, one], default_string: other}
    inputs: {x: [1, nan, 2]}
    outputs: {y: [one, missing, other]}
  - types: {T: int64, U: float32}
    attributes: {keys_int64s: [3, 4], values_floats: [0.5, 2], default_float: 8}
    inputs: {x: [4, 0]}
    outputs: {y: [2, 8]}
  - types: {T: float32, U: float32}
    attributes: {keys_tensor: {float32: [0.25, 1]}, values_tensor: {float32: [7, 9]}, default_tensor: {float32: [3]}}
    inputs: {x: [1, 0.5, 0.25]}
    outputs: {y: [9, 3, 7]}
