name: LogCumSumExp
domain: ai.onnx
since: 29
doc: The logarithm of the running sum of exponentials along an axis.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
attributes:
  axis: {type: int, default: 0}
handwritten: true
tuning: {profile: compute_bound}
examples:
  - {inputs: {x: [-inf, 1000, 1000, inf, inf]}, outputs: {y: [-inf, 1000, 1000.693147, inf, inf]}}
  - attributes: {axis: 1}
    inputs: {x: [[1, 2], [0, 0]]}
    outputs: {y: [[1, 2.313262], [0, 0.693147]]}
