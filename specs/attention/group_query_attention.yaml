name: GroupQueryAttention
domain: com.microsoft
doc: >-
  Attention of a decoder, with fewer heads of keys than of queries, rotary embedding and a cache. If `out` names the
  past as the present, only the new tokens are written.
types: {T: [float32, float16, bfloat16]}
inputs:
  query: {type: T, doc: "[batch, length, heads * size]. Without a key, the heads of the key and the value follow."}
  key: {type: T, optional: true}
  value: {type: T, optional: true}
  past_key: {type: T, optional: true, doc: "[batch, kv heads, places, size]"}
  past_value: {type: T, optional: true}
  seqlens_k: {type: int32, doc: "For each of the batch, its tokens with the new ones, less 1."}
  total_sequence_length: {type: int32, doc: The most tokens of any.}
  cos_cache: {type: T, optional: true}
  sin_cache: {type: T, optional: true}
  position_ids: {type: int64, optional: true}
  attention_bias: {type: T, optional: true}
  head_sink: {type: T, optional: true, doc: It is refused.}
  k_scale: {type: float32, optional: true, doc: It is refused.}
  v_scale: {type: float32, optional: true, doc: It is refused.}
  q_norm_weight: {type: T, optional: true, doc: It is refused.}
  k_norm_weight: {type: T, optional: true, doc: It is refused.}
outputs:
  output: T
  present_key: {type: T, optional: true}
  present_value: {type: T, optional: true}
attributes:
  num_heads: {type: int}
  kv_num_heads: {type: int}
  scale: {type: float, default: 0.0, doc: 0 for 1 / sqrt(size).}
  softcap: {type: float, default: 0.0}
  causal: {type: bool, default: true}
  local_window_size: {type: int, default: -1, doc: "The keys that a token sees, with its own; -1 for all."}
  do_rotary: {type: bool, default: false}
  rotary_interleaved: {type: bool, default: false}
  smooth_softmax: {type: int, default: 0, doc: 1 is refused.}
  qk_output: {type: int, default: 0, doc: It must be 0.}
  sliding_window_cache: {type: int, default: 0, doc: It must be 0.}
  k_quant_type: {type: string, choices: [NONE], default: NONE}
  v_quant_type: {type: string, choices: [NONE], default: NONE}
ignored_attributes: [qk_norm_epsilon]
handwritten: true
tuning: {profile: attention}
examples:
  - attributes: {num_heads: 2, kv_num_heads: 1}
    inputs: {query: [[[0, 100]]], key: [[[1]]], value: [[[8]]], past_key: [[[[0]]]], past_value: [[[[4]]]], seqlens_k: [1], total_sequence_length: 2}
    outputs: {output: [[[6, 8]]], present_key: [[[[0], [1]]]], present_value: [[[[4], [8]]]]}
