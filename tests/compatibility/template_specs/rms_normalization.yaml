name: RMSNormalization
domain: com.example.templates
since: 23
doc: Divides each row by the root of its mean square, and then scales it.
types: {T: [floats], V: [floats]}
inputs: {x: T, scale: V}
outputs: {y: V}
attributes:
  axis: {type: int, default: -1, doc: The first of the axes that are normalised together.}
  stash_type: {type: type, default: float32, doc: The type of the optional outputs.}
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
template: rms_normalize
sample: {x: [n, 256], scale: [256]}
examples:
  - attributes: {epsilon: 0}
    inputs: {x: [[1, 7], [-2, 2]], scale: [5, 10]}
    outputs: {y: [[1, 14], [-5, 10]]}
  - types: {T: float16, V: float32}
    attributes: {epsilon: 0}
    inputs: {x: [1, 7], scale: [5]}
    outputs: {y: [1, 7]}
