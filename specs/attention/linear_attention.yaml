name: LinearAttention
domain: ai.onnx
since: 27
doc: >-
  Attention as a recurrence. Each head keeps a matrix, which decays, takes the outer product of each token's key and
  value, and is read by its query. The recurrence runs in float32.
types: {T: [float32, float16, bfloat16], S: [float32, float16, bfloat16]}
inputs:
  query: {type: T, doc: "[batch, length, query heads * key width]"}
  key: {type: T, doc: "[batch, length, key heads * key width]"}
  value: {type: T, doc: "[batch, length, value heads * value width]"}
  past_state: {type: S, optional: true, doc: "[batch, value heads, key width, value width]"}
  decay: {type: T, optional: true, doc: "Logarithms, for each value head or each row of its state."}
  beta: {type: T, optional: true, doc: "The rate of the update, for each value head or for all."}
outputs:
  output: T
  present_state: S
  states: {type: S, optional: true, doc: The state after each token.}
attributes:
  q_num_heads: {type: int}
  kv_num_heads: {type: int}
  v_num_heads: {type: int, default: 0, doc: By default there are as many value heads as key heads.}
  update_rule:
    type: string
    choices: [linear, gated, delta, gated_delta]
    default: gated_delta
    doc: The gated rules take decay. The delta rules take beta, and write only what the state gets wrong.
  scale: {type: float, default: 0.0, doc: 0 means the inverse square root of the key width.}
ignored_attributes: [chunk_size]
handwritten: true
tuning: {profile: compute_bound}
examples:
  - attributes: {q_num_heads: 1, kv_num_heads: 1, update_rule: linear, scale: 1}
    inputs: {query: [[[1, 0], [1, 1]]], key: [[[1, 2], [0, 1]]], value: [[[3], [4]]]}
    outputs: {output: [[[3], [13]]], present_state: [[[[3], [10]]]]}
  - attributes: {q_num_heads: 1, kv_num_heads: 1, v_num_heads: 2}
    inputs:
      query: [[[2]]]
      key: [[[1]]]
      value: [[[3, 5]]]
      past_state: [[[[1]], [[1]]]]
      decay: [[[0, -inf]]]
      beta: [[[0.5]]]
    outputs: {output: [[[4, 5]]], present_state: [[[[2]], [[2.5]]]]}
