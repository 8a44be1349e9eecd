name: TiedEmbedding
domain: ai.opweave
doc: >-
  One of the two uses of a language model's output matrix: the product of `x` and the matrix, or the columns that
  `indices` name. Nodes with the same matrix share one packed copy of it. `rewrite=True` makes this node.
types: {T: [floats], I: [int64, int32]}
inputs:
  weights: {type: T, doc: "[features, vocabulary]."}
  x: {type: T, optional: true}
  indices: {type: I, optional: true}
outputs: {y: T}
handwritten: true
traits: [takes_epilogue]
prepacks: weights
tuning: {profile: compute_bound}
examples:
  - {inputs: {weights: [[1, 2, 3], [4, 5, 6]], x: [[1, 10]]}, outputs: {y: [[41, 52, 63]]}}
  - {inputs: {weights: [[1, 2, 3], [4, 5, 6]], indices: [-1, 0]}, outputs: {y: [[3, 6], [1, 4]]}}
