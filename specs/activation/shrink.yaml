name: Shrink
domain: ai.onnx
since: 9
doc: 0 within lambd of 0, and elsewhere x moved toward 0 by bias.
types: {T: [float32, float64, float16, integers]}
inputs: {x: T}
outputs: {y: T}
attributes:
  bias: {type: float, default: 0.0, doc: How far values move.}
  lambd: {type: float, default: 0.5, doc: The threshold.}
compute:
  floats: y = where(x < -lambd, x + bias, where(x > lambd, x - bias, 0))
  integers: |
    real = cast(x, float64)
    shrunk = cast(where(real < -lambd, real + bias, real - bias), T)
    y = where(real < -lambd or real > lambd, where(bias == 0, x, shrunk), 0)
cuda: true
examples:
  - attributes: {bias: 1.5, lambd: 1.5}
    inputs: {x: [-2, -1, 1.5, 4]}
    outputs: {y: [-0.5, 0, 0, 2.5]}
  - types: {T: int8}
    attributes: {bias: 1.5, lambd: 1.5}
    inputs: {x: [-4, 1, 4]}
    outputs: {y: [-2, 0, 2]}
