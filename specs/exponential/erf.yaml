name: Erf
domain: ai.onnx
since: 9
doc: The error function of x.
types: {T: [numbers]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute:
  floats: y = erf(x)
  # Rounded toward zero from float64, in which erf reaches 1 between 5 and 6.
  signed: y = cast(x > 5, T) - cast(x < -5, T)
  unsigned: y = cast(x > 5, T)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [0, 1, -0.5]}, outputs: {y: [0, 0.842701, -0.520500]}}
  - types: {T: int32}
    inputs: {x: [1, 5, 6, -5, -6, -30]}
    outputs: {y: [0, 0, 1, 0, -1, -1]}
