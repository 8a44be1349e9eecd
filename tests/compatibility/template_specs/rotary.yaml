name: Rotary
domain: com.example.templates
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
template: swap_halves
cuda: true
examples:
  - attributes: {side: left}
    inputs: {x: [[1, 2, 3, 4], [5, 6, 7, 8]], splits: [2, 2]}
    outputs: {y: [[3, 4, -1, -2], [7, 8, -5, -6]]}
  - attributes: {side: right}
    inputs: {x: [[1, 2, 3, 4], [5, 6, 7, 8]]}
    outputs: {y: [[-3, -4, 1, 2], [-7, -8, 5, 6]]}
