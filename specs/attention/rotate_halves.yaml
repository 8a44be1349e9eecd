name: RotaryEmbedding
domain: ai.opweave
doc: >-
  x cos + [-Q, P] sin, where P and Q are the halves of the last axis of x. The three inputs broadcast, but the last axis
  is that of x. `rewrite=True` makes this node.
types: {T: [float32, float64]}
inputs: {x: T, cos: T, sin: T}
outputs: {y: T}
handwritten: true
traits: [reads_strides]
sample: {x: [n, 64], cos: [64], sin: [64]}
examples:
  - doc: The first pair turns by a quarter of a circle, and the second not at all.
    inputs: {x: [[1, 2, 3, 4]], cos: [0, 1, 0, 1], sin: [1, 0, 1, 0]}
    outputs: {y: [[-3, 2, 1, 4]]}
