name: LRN
domain: ai.onnx
since: 1
doc: >-
  Local response normalisation. It divides each element by (bias + alpha / size * s) ^ beta, where s is the sum
  of the squares in the channels around it.
types: {T: [floats]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
attributes:
  size: {type: int, doc: How many channels are summed. An even number reaches further forward than back.}
  alpha: {type: float, default: 1.0e-4}
  beta: {type: float, default: 0.75}
  bias: {type: float, default: 1.0}
  channels_last: {type: bool, default: false, doc: Whether x and y have their channels last. Not in ONNX.}
handwritten: true
traits: [has_channels_last_form]
tuning: {profile: compute_bound}
sample: {x: [n, 16, 16]}
examples:
  - attributes: {size: 3, alpha: 3, bias: 7}
    inputs: {x: [[[0], [3], [0]]]}
    outputs: {y: [[[0], [0.375], [0]]]}
  - attributes: {size: 2, alpha: 2, beta: 0.5, bias: 0}
    inputs: {x: [[[[3]], [[4]], [[-3]]]]}
    outputs: {y: [[[[0.6]], [[0.8]], [[-1]]]]}
