name: Blend
domain: com.example
since: 2
types: {T: [float32]}
inputs: {a: T, b: {type: T, default: 10}}
outputs: {y: T, is_low: bool}
attributes:
  mode: {type: string, choices: [sum, product], default: sum}
compute: |
  y = where(mode == "sum", a + b, a * b)
  is_low = a < 0
examples:
  - {inputs: {a: [-1, 2]}, attributes: {mode: product}, outputs: {y: [-10, 20], is_low: [true, false]}}
