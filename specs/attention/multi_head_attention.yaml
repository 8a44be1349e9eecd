name: MultiHeadAttention
domain: com.microsoft
doc: Attention on projected inputs, with their bias, padding and a cache.
types: {T: [float32, float16, bfloat16]}
inputs:
  query: {type: T, doc: "[batch, length, heads * size]"}
  key: {type: T, doc: "The same, or [batch, heads, length, size]."}
  value: T
  bias: {type: T, optional: true, doc: "Those of the query, the key and the value in turn."}
  key_padding_mask: {type: int32, optional: true, doc: "The keys of each of the batch, or 0 for each that is hidden."}
  attention_bias: {type: T, optional: true}
  past_key: {type: T, optional: true}
  past_value: {type: T, optional: true}
  past_sequence_length: {type: int32, optional: true, doc: It is refused.}
  cache_indirection: {type: int32, optional: true, doc: It is refused.}
outputs:
  output: T
  present_key: {type: T, optional: true}
  present_value: {type: T, optional: true}
attributes:
  num_heads: {type: int}
  scale: {type: float, default: 0.0, doc: 0 for 1 / sqrt(size).}
  unidirectional: {type: bool, default: false, doc: Whether a token sees no later one.}
  mask_filter_value: {type: float, default: -10000.0, doc: It is added to the scores of padding.}
handwritten: true
tuning: {profile: attention}
examples:
  - attributes: {num_heads: 1}
    inputs: {query: [[[0]]], key: [[[1], [2], [3]]], value: [[[4], [8], [99]]], bias: [0, 0, 1], key_padding_mask: [2]}
    outputs: {output: [[[7]]]}
