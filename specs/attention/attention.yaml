name: Attention
domain: ai.onnx
since: 23
doc: >-
  Scaled dot-product attention with masks and caches. Q, K and V are [batch, heads, length, size], or
  [batch, length, heads * size]. A fully masked row gives zeros.
types: {T: [floats], W: [floats], M: [numbers, bool]}
inputs:
  q: T
  k: T
  v: W
  attn_mask: {type: M, optional: true, doc: True where a key is seen or else a number to add to its score.}
  past_key: {type: T, optional: true}
  past_value: {type: W, optional: true}
  nonpad_kv_seqlen: {type: int64, optional: true, doc: How many keys of each of the batch are not padding.}
outputs:
  y: T
  present_key: {type: T, optional: true}
  present_value: {type: W, optional: true}
  qk_matmul_output: {type: T, optional: true, doc: The whole tensor of scores.}
attributes:
  scale: {type: float, default: nan, doc: Multiplies the products; 1 / sqrt(size) by default.}
  softmax_precision: {type: type, default: undefined, doc: Never less than float32.}
  is_causal: {type: bool, default: false}
  q_num_heads: {type: int, default: 0, doc: For inputs of rank 3.}
  kv_num_heads: {type: int, default: 0, doc: For inputs of rank 3.}
  softcap: {type: float, default: 0.0, doc: Squashes the scores below this size unless it is 0.}
  qk_matmul_output_mode:
    type: int
    default: 0
    doc: Shows the products (0), or them after the soft cap (1), the masks (2) or the softmax (3).
  left_window_size: {type: int, default: -1, doc: How many earlier keys a query sees; -1 for all.}
  right_window_size: {type: int, default: -1, doc: How many later keys a query sees; -1 for all.}
handwritten: true
traits: [reads_strides]
tuning: {profile: attention}
sample: {q: [1, 2, n, 64], k: [1, 1, 64, 64], v: [1, 1, 64, 64], attn_mask: [64]}
large_sample: {q: [1, 4, 768, 64], k: [1, 4, 2048, 64], v: [1, 4, 2048, 64]}
examples:
  - attributes: {is_causal: true}
    inputs: {q: [[[[0], [0]]]], k: [[[[1], [2]]]], v: [[[[4], [8]]]]}
    outputs: {y: [[[[4], [6]]]]}
  - types: {M: bool}
    attributes: {q_num_heads: 1, kv_num_heads: 1, qk_matmul_output_mode: 3}
    inputs:
      q: [[[0], [0]]]
      k: [[[3]]]
      v: [[[9]]]
      attn_mask: [[true, false, true], [false, false, false]]
      past_key: [[[[1], [2]]]]
      past_value: [[[[5], [7]]]]
    outputs:
      y: [[[7], [0]]]
      present_key: [[[[1], [2], [3]]]]
      present_value: [[[[5], [7], [9]]]]
      qk_matmul_output: [[[[0.5, 0, 0.5], [0, 0, 0]]]]
