name: Cast
domain: ai.onnx
since: 6
older_opsets: {since: 1}
doc: >-
  Converts x to another type. Floats round once, to nearest even. A float becomes an integer by rounding
  toward zero and saturating, with 0 for NaN. Integers wrap. Numbers become the shortest text that reads
  back the same.
types: {T: [any], U: [any]}
types_since: {9: [string], 13: [bfloat16]}
narrow_types: {T: narrow, U: narrow}
inputs: {x: T}
outputs: {y: U}
attributes:
  to: {type: type, sets: U}
  saturate: {type: bool, default: true, doc: Whether what is too large for a float8 becomes its largest value.}
  round_mode: {type: string, choices: [up, down, nearest], default: up, doc: For float8_e8m0fnu.}
compute: y = cast(x, U)
examples:
  - types: {T: float32}
    attributes: {to: int8}
    inputs: {x: [1.9, -1.9, 300, nan]}
    outputs: {y: [1, -1, 127, 0]}
  - types: {T: int32}
    attributes: {to: uint8}
    inputs: {x: [257, -1]}
    outputs: {y: [1, 255]}
  - types: {T: float32}
    attributes: {to: bool}
    inputs: {x: [0, 0.1, nan]}
    outputs: {y: [false, true, true]}
  - types: {T: string}
    attributes: {to: float32}
    inputs: {x: ["1e3", " +2.5", "-INF"]}
    outputs: {y: [1000, 2.5, -inf]}
  - types: {T: float32}
    attributes: {to: string}
    inputs: {x: [0.1, 3, nan]}
    outputs: {y: ["0.1", "3", "NaN"]}
