name: RMSNormalization
domain: ai.onnx
since: 23
doc: Divides each row by the root of its mean square, and then scales it.
types: {T: [floats], V: [floats]}
inputs: {x: T, scale: V}
outputs: {y: V}
attributes:
  axis: {type: int, default: -1, doc: The first of the axes that are normalised together.}
  stash_type: {type: type, default: float32, doc: Not read. Sums run in at least float32.}
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
rows: {axes_from: axis, mixes_floats: true}
broadcast: unidirectional
compute: |
  y = x * rsqrt(mean(x ** 2) + epsilon) * scale
cuda: true
tuning: {profile: compute_bound}
sample: {x: [n, 256], scale: [256]}
examples:
  - attributes: {epsilon: 0}
    inputs: {x: [[1, 7], [-2, 2]], scale: [5, 10]}
    outputs: {y: [[1, 14], [-5, 10]]}
  - types: {T: float16, V: float32}
    attributes: {epsilon: 0}
    inputs: {x: [1, 7], scale: [5]}
    outputs: {y: [1, 7]}
