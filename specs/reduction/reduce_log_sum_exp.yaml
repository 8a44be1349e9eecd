name: ReduceLogSumExp
domain: ai.onnx
since: 1
doc: The logarithm of the sum of exponentials over some axes. It does not overflow on the way.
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
  floats: reduced = logsumexp(data)
  integers: reduced = cast(logsumexp(cast(data, float64)), T)
cuda: true
sample: {data: [n, 256], axes: {values: [1]}}
examples:
  - {inputs: {data: [[1, -2], [3, 4]], axes: [1]}, outputs: {reduced: [[1.048587], [4.313262]]}}
  - attributes: {keepdims: false}
    inputs: {data: [1000, 1000]}
    outputs: {reduced: 1000.693147}
  - attributes: {keepdims: false}
    inputs: {data: [-inf, -inf]}
    outputs: {reduced: -inf}
