name: CumProd
domain: ai.onnx
since: 26
doc: The running product along an axis. Integers wrap.
types: {T: [floats, int32, int64, uint32, uint64], I: [int64, int32]}
inputs: {x: T, axis: I}
outputs: {y: T}
attributes:
  exclusive: {type: bool, default: false, doc: Whether each product leaves out its own element.}
  reverse: {type: bool, default: false, doc: Whether it runs from the end.}
handwritten: true
tuning: {profile: compute_bound}
examples:
  - {inputs: {x: [[1, 2, 3], [4, 5, 6]], axis: 1}, outputs: {y: [[1, 2, 6], [4, 20, 120]]}}
  - attributes: {exclusive: true, reverse: true}
    inputs: {x: [1, 2, 3], axis: 0}
    outputs: {y: [6, 3, 1]}
