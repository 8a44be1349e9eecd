name: AlignAxes
domain: ai.opweave
doc: >-
  Gives data trailing axes of length 1, so that its first axis lines up with the given axis of other. That is how
  operators broadcast before opset 7. Data of other's rank is left as it is.
types: {T: [any], U: [any]}
inputs: {data: T, other: U}
outputs: {aligned: T}
attributes:
  axis: {type: int}
handwritten: true
traits: [reads_strides, reshapes]
examples:
  - attributes: {axis: 0}
    inputs: {data: [1, 2], other: [[0, 0, 0], [0, 0, 0]]}
    outputs: {aligned: [[1], [2]]}
