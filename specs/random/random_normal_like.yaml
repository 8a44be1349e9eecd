name: RandomNormalLike
domain: ai.onnx
since: 1
doc: Draws a tensor of the input's shape from a normal distribution.
types: {T: [any], U: [floats]}
types_since: {22: [bfloat16]}
inputs:
  input: {type: T, doc: Its elements are not read.}
  seed: {type: float32, optional: true, attribute: true, doc: Makes every call draw the same numbers.}
outputs: {output: U}
attributes:
  dtype: {type: type, default: undefined, doc: By default the input's type.}
  mean: {type: float, default: 0.0}
  scale: {type: float, default: 1.0, doc: The standard deviation.}
handwritten: true
traits: [random, reads_strides]
tuning: {profile: compute_bound}
sample: {input: [n, 64], seed: []}
sample_attributes: {dtype: float32}
examples:
  - types: {T: int32, U: float32}
    attributes: {dtype: float32, mean: 3, scale: 0}
    inputs: {input: [[1, 2]]}
    outputs: {output: [[3, 3]]}
