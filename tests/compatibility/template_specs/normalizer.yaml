name: Normalizer
domain: com.example.templates
since: 1
doc: Divides each row by its greatest value, its L1 norm or its L2 norm, unless that is 0.
types: {T: [float32, float64, int32, int64]}
inputs: {x: T}
outputs: {y: float32}
attributes:
  norm: {type: string, choices: [MAX, L1, L2], default: MAX}
template: divide_by_norm
sample: {x: [n, 64]}
examples:
  - attributes: {norm: L2}
    inputs: {x: [[3, -4], [0, 0]]}
    outputs: {y: [[0.6, -0.8], [0, 0]]}
  - {inputs: {x: [1, 4]}, outputs: {y: [0.25, 1]}}
  - types: {T: int32}
    attributes: {norm: L1}
    inputs: {x: [1, -3]}
    outputs: {y: [0.25, -0.75]}
