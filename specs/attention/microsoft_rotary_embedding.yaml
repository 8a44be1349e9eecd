name: RotaryEmbedding
domain: com.microsoft
doc: Turns pairs of each head's elements by the angles of their token's position.
types: {T: [float32, float16, bfloat16]}
inputs:
  input: {type: T, doc: "[batch, length, heads * size] or [batch, heads, length, size]"}
  position_ids: {type: int64, doc: "[batch, length], or one number from which they count"}
  cos_cache: {type: T, doc: "[positions, pairs]"}
  sin_cache: T
outputs: {output: T}
attributes:
  interleaved: {type: bool, default: false, doc: "Whether neighbours make a pair, and not the two halves."}
  num_heads: {type: int, default: 0, doc: By default the caches give the size of a head.}
  rotary_embedding_dim: {type: int, default: 0, doc: The elements of a head that turn; by default all.}
  is_packed_batching: {type: int, default: 0, doc: It must be 0.}
  scale: {type: float, default: 1.0, doc: It must be 1.}
handwritten: true
examples:
  - inputs: {input: [[[1, 2], [3, 4]]], position_ids: [0], cos_cache: [[1], [0]], sin_cache: [[0], [1]]}
    outputs: {output: [[[1, 2], [-4, 3]]]}
