name: ArgMin
domain: com.example.templates
since: 1
doc: The position of the least element along an axis. NaN beats any number.
types: {T: [numbers]}
types_since: {13: [bfloat16]}
inputs: {data: T}
outputs: {reduced: int64}
attributes:
  axis: {type: int, default: 0}
  keepdims: {type: bool, default: true, doc: Whether a reduced axis stays with length 1.}
  select_last_index: {type: bool, default: false, doc: Whether a tie goes to the last.}
template: arg_min
sample: {data: [64, n]}
examples:
  - attributes: {axis: 1}
    inputs: {data: [[1, 9, 3], [8, -2, 4]]}
    outputs: {reduced: [[0], [1]]}
  - attributes: {keepdims: false, select_last_index: true}
    inputs: {data: [5, 1, 5, 1]}
    outputs: {reduced: 3}
