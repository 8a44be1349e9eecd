name: FlexAttention
domain: ai.onnx.preview
since: 1
doc: >-
  Scaled dot-product attention, whose scores and probabilities may each pass through a modifier. Consecutive
  query heads share a K and V head. A fully masked row gives zeros.
types: {T: [floats]}
inputs:
  q: {type: T, doc: "[batch, heads, queries, head_size]"}
  k: {type: T, doc: "[batch, kv_heads, keys, head_size]"}
  v: {type: T, doc: "[batch, kv_heads, keys, value_size]"}
outputs:
  y: {type: T, doc: "[batch, heads, queries, value_size]"}
attributes:
  scale: {type: float, default: nan, doc: Multiplies the products; 1 / sqrt(head_size) by default.}
  softmax_precision: {type: type, default: undefined, doc: The type that the modifiers see.}
  score_mod: {type: modifier, doc: Changes the scores before the softmax.}
  prob_mod: {type: modifier, doc: Changes the probabilities after it.}
handwritten: true
traits: [reads_strides]
tuning: {profile: attention}
calls: attention_calls
sample: {q: [1, 2, n, 64], k: [1, 1, 64, 64], v: [1, 1, 64, 64]}
large_sample: {q: [1, 4, 768, 64], k: [1, 4, 2048, 64], v: [1, 4, 2048, 64]}
examples:
  - doc: The scores are 0 and log(3), so the weights are a quarter and three quarters.
    attributes: {scale: 1.0986123}
    inputs: {q: [[[[1, 0]]]], k: [[[[0, 5], [1, 7]]]], v: [[[[4], [8]]]]}
    outputs: {y: [[[[7]]]]}
  - inputs: {q: [[[[2, 0, 0, 0]], [[0, 0, 0, 0]]]], k: [[[[1, 0, 0, 0], [0, 0, 0, 0]]]], v: [[[[1], [0]]]]}
    outputs: {y: [[[[0.731059]], [[0.5]]]]}
