name: RandomNormal
domain: ai.onnx
since: 1
doc: Draws a tensor from a normal distribution.
types: {T: [floats]}
inputs:
  shape: {type: int64, attribute: true}
  seed: {type: float32, optional: true, attribute: true, doc: Makes every call draw the same numbers.}
outputs: {output: T}
attributes:
  dtype: {type: type, default: float32, sets: T}
  mean: {type: float, default: 0.0}
  scale: {type: float, default: 1.0, doc: The standard deviation.}
handwritten: true
traits: [random]
tuning: {profile: compute_bound}
sample: {shape: {values: [n, 64]}, seed: []}
examples:
  - attributes: {mean: 3, scale: 0}
    inputs: {shape: [1, 2]}
    outputs: {output: [[3, 3]]}
