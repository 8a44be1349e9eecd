name: RandomUniform
domain: ai.onnx
since: 1
doc: Draws a tensor evenly from low up to high, which is left out.
types: {T: [floats]}
inputs:
  shape: {type: int64, attribute: true}
  seed: {type: float32, optional: true, attribute: true, doc: Makes every call draw the same numbers.}
outputs: {output: T}
attributes:
  dtype: {type: type, default: float32, sets: T}
  low: {type: float, default: 0.0}
  high: {type: float, default: 1.0}
handwritten: true
traits: [random]
tuning: {profile: compute_bound}
sample: {shape: {values: [n, 64]}, seed: []}
examples:
  - doc: The first word of Threefry-2x32 for a key and a counter of 0 is 0x6b200159, and this is its share of 2^32.
    inputs: {shape: [1], seed: 0}
    outputs: {output: [0.418457]}
