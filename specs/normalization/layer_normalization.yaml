name: LayerNormalization
domain: ai.onnx
since: 17
doc: Gives each row a mean of 0 and a variance of 1, and then scales and shifts it.
types: {T: [floats], U: [floats]}
inputs:
  x: T
  scale: T
  bias: {type: T, default: -0.0}
outputs:
  y: T
  mean: {type: U, optional: true}
  inverse_deviation: {type: U, optional: true}
attributes:
  axis: {type: int, default: -1, doc: The first of the axes that are normalised together.}
  stash_type: {type: type, sets: U, default: float32, doc: The type of the optional outputs.}
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
rows: {axes_from: axis, mixes_floats: true}
broadcast: unidirectional
compute: |
  # The mean is kept as a distance from the first element, so that a large offset costs no accuracy.
  origin = first(x)
  offset = mean(x - origin)
  centred = (x - origin) - offset
  inverse_deviation = rsqrt(mean(centred ** 2) + epsilon)
  y = centred * inverse_deviation * scale + bias
  mean = origin + offset
cuda: true
tuning: {profile: compute_bound}
sample: {x: [n, 256], scale: [256], bias: [256]}
examples:
  - attributes: {epsilon: 0}
    inputs: {x: [[1, 5], [8, 0]], scale: [1, 2], bias: [10, 20]}
    outputs: {y: [[9, 22], [11, 18]], mean: [[3], [4]], inverse_deviation: [[0.5], [0.25]]}
