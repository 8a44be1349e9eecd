name: MeanVarianceNormalization
domain: ai.onnx
since: 9
doc: Subtracts the mean over some axes, and divides by the standard deviation.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  axes: {type: ints, default: [0, 2, 3], doc: An empty list means all.}
  epsilon: {type: float, default: 1.0e-9, doc: Added after the square root.}
rows: {axes: axes}
compute: |
  # The mean is kept as a distance from the first element, so that a large offset costs no accuracy.
  origin = first(x)
  centred = (x - origin) - mean(x - origin)
  y = centred * (1 / (sqrt(mean(centred ** 2)) + epsilon))
tuning: {profile: compute_bound}
sample: {x: [2, n, 8, 16]}
examples:
  - attributes: {axes: [-1], epsilon: 1}
    inputs: {x: [[1, 7], [4, 4]]}
    outputs: {y: [[-0.75, 0.75], [0, 0]]}
  - inputs: {x: [[[[1]], [[8]]], [[[5]], [[0]]]]}
    outputs: {y: [[[[-1]], [[1]]], [[[1]], [[-1]]]]}
