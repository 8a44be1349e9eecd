name: ReduceMin
domain: ai.onnx
since: 1
doc: The least element over some axes, or NaN if any is NaN.
types: {T: [floats, int32, int64, uint32, uint64, int8, uint8, bool]}
types_since: {12: [int8, uint8], 13: [bfloat16], 20: [bool]}
inputs:
  data: T
  axes: {type: int64, optional: true, host: true, attribute: {before: 18}}
outputs: {reduced: T}
attributes:
  keepdims: {type: bool, default: true, doc: Whether a reduced axis stays with length 1.}
  noop_with_empty_axes: {type: bool, default: false, doc: Whether an empty list means no axes rather than all.}
rows: {axes: axes, none_if_empty: noop_with_empty_axes, keepdims: keepdims}
compute:
  numbers: reduced = min(data)
  bool: reduced = all(data)
cuda: true
sample: {data: [n, 256], axes: {values: [1]}}
examples:
  - {inputs: {data: [[1, -2], [3, 4]], axes: [1]}, outputs: {reduced: [[-2], [3]]}}
  - attributes: {keepdims: false}
    inputs: {data: [1, nan]}
    outputs: {reduced: nan}
  - types: {T: bool}
    attributes: {keepdims: false}
    inputs: {data: []}
    outputs: {reduced: true}
