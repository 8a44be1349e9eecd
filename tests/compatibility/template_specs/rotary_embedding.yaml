name: RotaryEmbedding
domain: com.example.templates
since: 23
doc: Turns pairs of each head's elements by angles that depend on their position.
types: {T: [float32, float16, bfloat16]}
inputs:
  x: {type: T, doc: "[batch, heads, length, size] or [batch, length, heads * size]"}
  cos_cache: {type: T, doc: "[positions, pairs], or [batch, length, pairs] without position_ids"}
  sin_cache: T
  position_ids: {type: int64, optional: true, doc: "[batch, length]"}
outputs: {y: T}
attributes:
  interleaved: {type: bool, default: false, doc: Whether neighbours are paired rather than the two halves.}
  rotary_embedding_dim: {type: int, default: 0, doc: How many elements are turned; 0 for all.}
  num_heads: {type: int, default: 0, doc: For an input of rank 3.}
template: rotate_pairs
sample: {x: [1, 2, n, 64], cos_cache: [8, 32], sin_cache: [8, 32], position_ids: [1, n]}
examples:
  - doc: The first pair turns by a quarter of a circle, and the second not at all.
    inputs: {x: [[[[1, 2, 3, 4]]]], cos_cache: [[[0, 1]]], sin_cache: [[[1, 0]]]}
    outputs: {y: [[[[-3, 2, 1, 4]]]]}
  - attributes: {interleaved: true, rotary_embedding_dim: 2, num_heads: 2}
    inputs: {x: [[[1, 2, 3, 4, 5, 6]]], cos_cache: [[1], [0]], sin_cache: [[0], [1]], position_ids: [[1]]}
    outputs: {y: [[[-2, 1, 3, -5, 4, 6]]]}
