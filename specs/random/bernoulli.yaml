name: Bernoulli
domain: ai.onnx
since: 15
doc: Draws 1 with each of the input's probabilities, and otherwise 0.
types: {T: [floats], U: [numbers, bool]}
types_since: {22: [bfloat16]}
inputs:
  input: {type: T, doc: One above 1 counts as 1. NaN and one below 0 count as 0.}
  seed: {type: float32, optional: true, attribute: true, doc: Makes every call draw the same numbers.}
outputs: {output: U}
attributes:
  dtype: {type: type, default: undefined, doc: By default the input's type.}
handwritten: true
traits: [random]
tuning: {profile: compute_bound}
sample: {input: [n, 64], seed: []}
examples:
  - types: {T: float32, U: bool}
    attributes: {dtype: bool}
    inputs: {input: [0, 1, 1, 0]}
    outputs: {output: [false, true, true, false]}
