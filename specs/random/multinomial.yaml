name: Multinomial
domain: ai.onnx
since: 7
doc: Draws classes for each row, with replacement, by the probabilities that its softmax gives.
types: {T: [floats], U: [int32, int64]}
types_since: {22: [bfloat16]}
inputs:
  input: {type: T, doc: "Logits, as [batch, classes]. The greatest of a row must be finite, and none NaN."}
  seed: {type: float32, optional: true, attribute: true, doc: Makes every call draw the same numbers.}
outputs:
  output: {type: U, doc: "[batch, sample_size]"}
attributes:
  dtype: {type: type, default: int32}
  sample_size: {type: int, default: 1}
handwritten: true
traits: [random]
tuning: {profile: compute_bound}
sample: {input: [n, 64], seed: []}
examples:
  - types: {T: float32, U: int32}
    attributes: {sample_size: 2}
    inputs: {input: [[-inf, 5, -inf], [0, 0, 1000]]}
    outputs: {output: [[1, 1], [2, 2]]}
