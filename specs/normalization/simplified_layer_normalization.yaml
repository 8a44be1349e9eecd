name: SimplifiedLayerNormalization
domain: ai.onnx
since: 1
doc: ONNX Runtime's name for RMSNormalization.
types: {T: [floats], V: [floats], U: [floats]}
inputs: {x: T, scale: V}
outputs:
  y: V
  inverse_rms: {type: U, optional: true}
attributes:
  axis: {type: int, default: -1, doc: The first of the axes that are normalised together.}
  stash_type: {type: type, sets: U, default: float32, doc: The type of the optional outputs.}
  epsilon: {type: float, default: 1.0e-5, doc: Added under the square root.}
rows: {axes_from: axis, mixes_floats: true}
broadcast: unidirectional
compute: |
  inverse_rms = rsqrt(mean(x ** 2) + epsilon)
  y = x * inverse_rms * scale
cuda: true
tuning: {profile: compute_bound}
other_domains: [com.microsoft]
sample: {x: [n, 256], scale: [256]}
examples:
  - attributes: {epsilon: 0}
    inputs: {x: [[1, 7], [-2, 2]], scale: [5, 10]}
    outputs: {y: [[1, 14], [-5, 10]], inverse_rms: [[0.2], [0.5]]}
