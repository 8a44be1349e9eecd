name: OneHot
domain: ai.onnx
since: 9
doc: >-
  Adds an axis of length depth, which holds the on value at each index and the off value elsewhere. An index
  that is out of range leaves it all off.
types: {T: [numbers], D: [numbers], V: [any]}
inputs:
  indices: T
  depth: D
  values: {type: V, doc: The off value and the on value.}
outputs: {output: V}
attributes:
  axis: {type: int, default: -1}
handwritten: true
examples:
  - inputs: {indices: [1, -1, 5], depth: 3, values: [0, 9]}
    outputs: {output: [[0, 9, 0], [0, 0, 9], [0, 0, 0]]}
  - attributes: {axis: 0}
    inputs: {indices: [1, 0], depth: 2, values: [n, y]}
    outputs: {output: [[n, y], [y, n]]}
