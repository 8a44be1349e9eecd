name: ReduceProd
domain: ai.onnx
since: 1
doc: The product over some axes.
types: {T: [floats, int32, int64, uint32, uint64]}
types_since: {13: [bfloat16]}
inputs:
  data: T
  axes: {type: int64, optional: true, host: true, attribute: {before: 18}}
outputs: {reduced: T}
attributes:
  keepdims: {type: bool, default: true, doc: Whether a reduced axis stays with length 1.}
  noop_with_empty_axes: {type: bool, default: false, doc: Whether an empty list means no axes rather than all.}
rows: {axes: axes, none_if_empty: noop_with_empty_axes, keepdims: keepdims}
compute: reduced = prod(data)
cuda: true
# Longer rows of sample data would overflow.
sample: {data: [n, 64], axes: {values: [1]}}
examples:
  - {inputs: {data: [[1, -2], [3, 4]], axes: [1]}, outputs: {reduced: [[-2], [12]]}}
  - attributes: {keepdims: false}
    inputs: {data: []}
    outputs: {reduced: 1}
