name: ReduceMean
domain: com.example.templates
since: 1
doc: The mean over some axes. That of integers is rounded toward zero.
types: {T: [floats, int32, int64, uint32, uint64]}
types_since: {13: [bfloat16]}
inputs:
  data: T
  axes: {type: int64, optional: true, attribute: {before: 18}}
outputs: {reduced: T}
attributes:
  keepdims: {type: bool, default: true, doc: Whether a reduced axis stays with length 1.}
  noop_with_empty_axes: {type: bool, default: false, doc: Whether an empty list means no axes rather than all.}
template: reduce
reduction:
  fold: sum
  result: y = total / count
sample: {data: [n, 256], axes: {values: [1]}}
examples:
  - {inputs: {data: [[1, -2], [3, 4]], axes: [1]}, outputs: {reduced: [[-0.5], [3.5]]}}
  - types: {T: int32}
    attributes: {keepdims: false}
    inputs: {data: [-3, -4]}
    outputs: {reduced: -3}
