name: ReduceMean
domain: ai.onnx
since: 1
doc: The mean over some axes. That of fewer than 2^31 integers never overflows, and is rounded toward zero.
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
  floats: reduced = mean(data)
  int32: reduced = mean(data)
  uint32: reduced = mean(data)
  integers: reduced = mean(data)
cuda: true
sample: {data: [n, 256], axes: {values: [1]}}
examples:
  - {inputs: {data: [[1, -2], [3, 4]], axes: [1]}, outputs: {reduced: [[-0.5], [3.5]]}}
  - types: {T: int32}
    attributes: {keepdims: false}
    inputs: {data: [-3, -4]}
    outputs: {reduced: -3}
  - types: {T: int32}
    inputs: {data: [2147483647, 2147483645]}
    outputs: {reduced: [2147483646]}
