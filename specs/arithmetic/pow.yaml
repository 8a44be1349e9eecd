name: Pow
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_attributes}
doc: >-
  Raises x to the power y. Integer powers are exact, and wrap; a negative one gives the reciprocal, rounded
  toward zero.
types: {T: [floats, int32, int64], E: [numbers]}
types_since: {12: [integers], 13: [bfloat16]}
inputs: {x: T, y: E}
outputs: {z: T}
compute:
  integers, integers: z = cast(pow(cast(x, int64), cast(y, int64)), T)
  floats, float32: z = pow(x, cast(y, T))
  floats, float16: z = pow(x, cast(y, T))
  floats, bfloat16: z = pow(x, cast(y, T))
  numbers: z = cast(pow(cast(x, float64), cast(y, float64)), T)
max_ulp: 4
examples:
  - types: {T: float32, E: float32}
    inputs: {x: [2, -2, 9, 0, -8], y: [10, 3, 0.5, 0, 0.5]}
    outputs: {z: [1024, -8, 3, 1, nan]}
  - types: {T: int64, E: int8}
    inputs: {x: [3, 2, -1], y: [39, -1, -3]}
    outputs: {z: [4052555153018976267, 0, -1]}
  - types: {T: int32, E: float32}
    inputs: {x: [10], y: [0.5]}
    outputs: {z: [3]}
