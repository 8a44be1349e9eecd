name: Unique
domain: ai.onnx
since: 11
doc: The distinct elements, or the distinct slices along an axis. All NaNs count as one, which sorts last.
types: {T: [any]}
types_since: {28: [bfloat16]}
inputs: {x: T}
outputs:
  y: T
  indices: {type: int64, optional: true, doc: Where each first occurs in x.}
  inverse_indices: {type: int64, optional: true, doc: Where each element or slice of x is in y.}
  counts: {type: int64, optional: true}
attributes:
  axis: {type: int, default: 9223372036854775807, doc: By default x is flattened.}
  sorted: {type: bool, default: true, doc: Otherwise they are in the order in which they first occur.}
handwritten: true
examples:
  - attributes: {sorted: false}
    inputs: {x: [2, 1, 1, 3, 2]}
    outputs: {y: [2, 1, 3], indices: [0, 1, 3], inverse_indices: [0, 1, 1, 2, 0], counts: [2, 2, 1]}
  - attributes: {axis: 1}
    inputs: {x: [[1, 0, 1], [5, 7, 5]]}
    outputs: {y: [[0, 1], [7, 5]]}
