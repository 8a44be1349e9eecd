name: Attention
domain: com.microsoft
doc: Self-attention with its projections, as ONNX Runtime's optimiser writes it.
types: {T: [float32, float16, bfloat16]}
inputs:
  input: {type: T, doc: "[batch, length, inputs]"}
  weights: {type: T, doc: "[inputs, the columns of the query, the key and the value in turn]"}
  bias: {type: T, optional: true}
  mask_index: {type: int32, optional: true, doc: "The keys of each of the batch, their ends and starts, or 0 for each that is hidden."}
  past: {type: T, optional: true, doc: "[2, batch, heads, length, size]"}
  attention_bias: {type: T, optional: true}
  past_sequence_length: {type: int32, optional: true, doc: It is refused.}
outputs:
  output: T
  present: {type: T, optional: true}
attributes:
  num_heads: {type: int}
  scale: {type: float, default: 0.0, doc: 0 for 1 / sqrt(size).}
  unidirectional: {type: bool, default: false, doc: Whether a token sees no later one.}
  mask_filter_value: {type: float, default: -10000.0, doc: It is added to the scores of padding.}
  qkv_hidden_sizes: {type: ints, default: [], doc: By default each has a third of the columns.}
  do_rotary: {type: int, default: 0, doc: It must be 0.}
  rotary_embedding_dim: {type: int, default: 0, doc: It must be 0.}
  past_present_share_buffer: {type: int, default: 0, doc: It must be 0.}
handwritten: true
prepacks: weights
tuning: {profile: attention}
examples:
  - attributes: {num_heads: 1, unidirectional: true}
    inputs: {input: [[[1], [3]]], weights: [[0, 1, 2]], bias: [0, 0, 1]}
    outputs: {output: [[[3], [5]]]}
