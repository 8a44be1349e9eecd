name: EmbedLayerNormalization
domain: com.microsoft
doc: BERT's first layer. It normalises the sum of the embeddings of each token's word, position and segment.
types: {T: [float32, float16]}
inputs:
  input_ids: {type: int32, doc: "[batch, length]"}
  segment_ids: {type: int32, optional: true}
  word_embedding: T
  position_embedding: T
  segment_embedding: {type: T, optional: true}
  gamma: T
  beta: T
  mask: {type: int32, optional: true}
  position_ids: {type: int32, optional: true}
outputs:
  output: T
  mask_index: {type: int32, optional: true, doc: The ones in each row of the mask.}
  embedding_sum: {type: T, optional: true}
attributes:
  epsilon: {type: float, default: 1.0e-12, doc: Added under the square root.}
  mask_index_type: {type: int, default: 1, doc: It changes nothing.}
handwritten: true
examples:
  - inputs: {input_ids: [[1, 0]], word_embedding: [[0, 4], [3, 1]], position_embedding: [[0, 0], [1, 1]], gamma: [1, 2], beta: [10, 20], mask: [[1, 0]]}
    outputs: {output: [[[11, 18], [9, 22]]], mask_index: [1]}
