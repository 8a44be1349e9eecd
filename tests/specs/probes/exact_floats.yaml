name: ExactFloats
domain: test
doc: Every floating-point primitive that is exact or correctly rounded.
types: {T: [floats]}
inputs: {a: T, b: T}
outputs: {low: T, high: T, size: T, root: T, down: T, up: T, near: T, minus: T, ratio: T, rest: T, differs: bool}
compute: |
  low, high = min(a, b), max(a, b)
  size, root, minus = abs(a), sqrt(a), -a
  down, up, near = floor(a), ceil(a), round(a)
  ratio, rest = a / b, a % b
  differs = a != b
cuda: true
examples:
  - inputs: {a: [6.25, 2.5], b: [-2, .nan]}
    outputs:
      low: [-2, .nan]
      high: [6.25, .nan]
      size: [6.25, 2.5]
      root: [2.5, 1.581139]
      down: [6, 2]
      up: [7, 3]
      near: [6, 2]
      minus: [-6.25, -2.5]
      ratio: [-3.125, .nan]
      rest: [-1.75, .nan]
      differs: [true, true]
