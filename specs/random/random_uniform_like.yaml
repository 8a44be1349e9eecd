name: RandomUniformLike
domain: ai.onnx
since: 1
doc: Draws a tensor of the input's shape evenly from low up to high, which is left out.
types: {T: [any], U: [floats]}
types_since: {22: [bfloat16]}
inputs:
  input: {type: T, doc: Its elements are not read.}
  seed: {type: float32, optional: true, attribute: true, doc: Makes every call draw the same numbers.}
outputs: {output: U}
attributes:
  dtype: {type: type, default: undefined, doc: By default the input's type.}
  low: {type: float, default: 0.0}
  high: {type: float, default: 1.0}
handwritten: true
traits: [random, reads_strides]
tuning: {profile: compute_bound}
sample: {input: [n, 64], seed: []}
sample_attributes: {dtype: float32}
examples:
  - types: {T: int32, U: float32}
    attributes: {dtype: float32, low: 10, high: 20}
    inputs: {input: [[7]], seed: 0}
    outputs: {output: [[14.18457]]}
