name: ThresholdedRelu
domain: ai.onnx
since: 10
doc: x where it is above alpha, and otherwise 0.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.0, doc: The threshold.}
compute: y = where(x > alpha, x, 0)
cuda: true
examples:
  - {inputs: {x: [0.5, 1, 1.5]}, outputs: {y: [0, 0, 1.5]}}
