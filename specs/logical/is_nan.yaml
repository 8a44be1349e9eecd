name: IsNaN
domain: ai.onnx
since: 9
doc: True where the input is not a number.
types: {T: [floats]}
types_since: {13: [bfloat16]}
narrow_types: {T: float8}
inputs: {x: T}
outputs: {y: bool}
compute: y = isnan(x)
cuda: true
examples:
  - {inputs: {x: [.nan, .inf, 0, -1.5]}, outputs: {y: [true, false, false, false]}}
