name: Rotary
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Swaps the two halves of the last axis and negates one, as rotary position embeddings do.
types: {T: [float32, float16, bfloat16]}
inputs:
  x: T
  splits: {type: int64, optional: true, host: true, doc: The lengths of the two halves. Only checked.}
outputs: {y: T}
attributes:
  side:
    type: string
    choices: [left, right]
    ignore_case: true
    codes: [1, 2]
    doc: For halves P and Q, left gives [Q, -P] and right gives [-Q, P].
rows: {part_lengths: splits}
compute: |
  p, q = split(x, 2)
  y = concat(where(side == "right", -q, q), where(side == "right", p, -p))
cuda: true
tuning: {group: swap_halves}
sample: {x: [n, 128], splits: {values: [64, 64]}}
examples:
  - attributes: {side: left}
    inputs: {x: [[1, 2, 3, 4], [5, 6, 7, 8]], splits: [2, 2]}
    outputs: {y: [[3, 4, -1, -2], [7, 8, -5, -6]]}
  - attributes: {side: right}
    inputs: {x: [[1, 2, 3, 4], [5, 6, 7, 8]]}
    outputs: {y: [[-3, -4, 1, 2], [-7, -8, 5, 6]]}
