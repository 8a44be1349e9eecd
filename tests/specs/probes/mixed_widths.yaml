name: MixedWidths
domain: test
doc: Conditions of one width that select values of another, with a formula per class of types.
types: {T: [float16, float64, int8], K: [uint8, int64]}
inputs: {x: T, key: K, keep: bool}
outputs: {y: T, between: bool}
attributes:
  level: {type: int, default: 2}
compute:
  floats: |
    y = x ** 2 / 4 if key > level and keep else (1 / 2) * level
    between = where(level > 2, keep, 0 < x <= 3) ^ (key == 1)
  int8: |
    y = where(key > level and keep, -x, where(x > 0, 1, -1))
    between = (keep or x < 0) ^ (key == 1)
cuda: true
examples:
  - inputs: {x: [3, 4], key: [5, 1], keep: true}
    outputs: {y: [2.25, 1], between: [true, true]}
