name: CumSum
domain: ai.onnx
since: 11
doc: The running sum along an axis.
types: {T: [floats, int32, int64, uint32, uint64], I: [int64, int32]}
types_since: {14: [float16, bfloat16]}
inputs: {x: T, axis: I}
outputs: {y: T}
attributes:
  exclusive: {type: bool, default: false, doc: Whether each sum leaves out its own element.}
  reverse: {type: bool, default: false, doc: Whether it runs from the end.}
handwritten: true
tuning: {profile: compute_bound}
sample: {x: [n, 64], axis: {values: [1]}}
examples:
  - {inputs: {x: [[1, 2, 3], [4, 5, 6]], axis: 1}, outputs: {y: [[1, 3, 6], [4, 9, 15]]}}
  - attributes: {exclusive: true, reverse: true}
    inputs: {x: [1, 2, 3], axis: 0}
    outputs: {y: [5, 3, 0]}
