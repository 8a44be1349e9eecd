name: Conversions
domain: test
doc: Casts to a variable, through a wider type, and to a type that an attribute chooses.
types: {T: [float16, float64, int8, uint64, bool], U: [bfloat16, int16, bool]}
inputs:
  x: T
  offset: {type: float32, default: 0.5}
outputs: {y: U, wide: int64}
attributes:
  to: {type: type, sets: U}
compute: |
  y = cast(x, U)
  wide = cast(copysign(fmod(cast(x, float64), 100), -1) + cast(offset, float64), int64) ** cast(x, int64)
cuda: true
examples:
  - types: {T: float64}
    attributes: {to: int16}
    inputs: {x: [3.75, -1.0e+6]}
    outputs: {y: [3, -32768], wide: [-27, 0]}
