name: ExactIntegers
domain: test
doc: Integer arithmetic.
types: {T: [integers]}
inputs: {a: T, b: T}
outputs: {total: T, product: T, quotient: T, floored: T, rest: T, low: T, high: T, size: T}
compute: |
  total, product = a + b - 3, a * b
  quotient, floored, rest = a / b, a // b, a % b
  low, high, size = min(a, b), max(a, b), abs(a)
cuda: true
examples:
  - types: {T: int8}
    inputs: {a: [-7, 5, -128], b: [2, 0, -1]}
    outputs:
      total: [-8, 2, 124]
      product: [-14, 0, -128]
      quotient: [-3, 0, -128]
      floored: [-4, 0, -128]
      rest: [1, 0, 0]
      low: [-7, 0, -128]
      high: [2, 5, -1]
      size: [7, 5, -128]
