name: Attention
domain: ai.opweave
doc: >-
  softmax(scale q k^T + mask) v, exactly as MatMul, Add and Softmax would broadcast it. Q, K and V have two to four axes, and
  end in [length, size]. `rewrite=True` makes this node.
types: {T: [floats], M: [floats, bool]}
inputs:
  q: T
  k: T
  v: T
  mask: {type: M, optional: true, doc: True where a key is seen or else a number to add to its score.}
outputs: {y: T}
attributes:
  scale: {type: float, default: 1.0, doc: Multiplies the products.}
  repeats: {type: int, default: 1, doc: How many times in a row each head of K and V is used.}
  nan_to_zero:
    type: bool
    default: false
    doc: Whether a row whose softmax is NaN gives zeros, as when it is fully masked.
handwritten: true
traits: [reads_strides]
tuning: {profile: attention}
sample: {q: [1, 2, n, 64], k: [1, 1, 64, 64], v: [1, 1, 64, 64], mask: [64]}
large_sample: {q: [1, 4, 768, 64], k: [1, 4, 2048, 64], v: [1, 4, 2048, 64]}
examples:
  - inputs: {q: [[0]], k: [[1], [2]], v: [[[4], [8]], [[1], [3]]]}
    outputs: {y: [[[6]], [[2]]]}
  - types: {M: bool}
    attributes: {nan_to_zero: true}
    inputs: {q: [[0]], k: [[1], [2]], v: [[4], [8]], mask: [[false, true], [false, false]]}
    outputs: {y: [[8], [0]]}
