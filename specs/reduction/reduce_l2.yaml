name: ReduceL2
domain: ai.onnx
since: 1
doc: The Euclidean length over some axes.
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
compute:
  floats: reduced = sqrt(sum(square(data)))
  integers: reduced = cast(sqrt(sum(square(cast(data, float64)))), T)
gradient: grad_data = data * where(reduced == 0, 0, grad_reduced / reduced)
cuda: true
sample: {data: [n, 256], axes: {values: [1]}}
examples:
  - {inputs: {data: [[1, -2], [3, 4]], axes: [1]}, outputs: {reduced: [[2.236068], [5]]}}
  - types: {T: int32}
    attributes: {keepdims: false}
    inputs: {data: [1, 2]}
    outputs: {reduced: 2}
