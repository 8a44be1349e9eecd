name: BitShift
domain: ai.onnx
since: 11
doc: >-
  Shifts the bits of x by y places. A signed value keeps its sign when shifted right. A count that is
  negative, or the width or more, shifts every bit out.
types: {T: [integers]}
types_since: {28: [signed]}
inputs: {x: T, y: T}
outputs: {z: T}
attributes:
  direction: {type: string, choices: [LEFT, RIGHT], doc: LEFT moves bits toward the most significant.}
compute: z = where(direction == "LEFT", x << y, x >> y)
cuda: true
examples:
  - types: {T: uint8}
    attributes: {direction: LEFT}
    inputs: {x: [1, 3, 129, 1], y: [1, 2, 1, 8]}
    outputs: {z: [2, 12, 2, 0]}
  - types: {T: int16}
    attributes: {direction: RIGHT}
    inputs: {x: [16, -16, -16, 16, -16], y: [2, 2, 16, 16, -1]}
    outputs: {z: [4, -4, -1, 0, -1]}
