name: IsInf
domain: ai.onnx
since: 10
doc: True where the input is infinite.
types: {T: [floats]}
types_since: {20: [float16, bfloat16]}
narrow_types: {T: float8}
inputs: {x: T}
outputs: {y: bool}
attributes:
  detect_positive: {type: bool, default: true, doc: Whether positive infinity counts.}
  detect_negative: {type: bool, default: true, doc: Whether negative infinity counts.}
compute: y = (detect_positive and x == inf) or (detect_negative and x == -inf)
cuda: true
examples:
  - inputs: {x: [.inf, -.inf, .nan, 1]}
    outputs: {y: [true, true, false, false]}
  - attributes: {detect_negative: false}
    inputs: {x: [.inf, -.inf]}
    outputs: {y: [true, false]}
  - attributes: {detect_positive: false}
    inputs: {x: [.inf, -.inf]}
    outputs: {y: [false, true]}
