name: LayerNormalization
domain: com.example.templates
since: 1
doc: Gives each row a mean of 0 and a variance of 1, and then scales and shifts it.
types: {T: [floats], U: [floats]}
inputs:
  x: T
  scale: T
  bias: {type: T, optional: true}
outputs:
  y: T
  mean: {type: U, optional: true}
  inverse_deviation: {type: U, optional: true}
attributes:
  axis: {type: int, default: -1, doc: The first of the axes that are normalised together.}
  stash_type: {type: type, default: float32, doc: The type of the optional outputs.}
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
template: layer_normalize
sample: {x: [n, 256], scale: [256], bias: [256]}
examples:
  - attributes: {epsilon: 0}
    inputs: {x: [[1, 5], [8, 0]], scale: [1, 2], bias: [10, 20]}
    outputs: {y: [[9, 22], [11, 18]], mean: [[3], [4]], inverse_deviation: [[0.5], [0.25]]}
