name: BlockQuantise
domain: com.example
doc: Quantises to int8, with one scale for each block of a row.
types: {T: [float32, bfloat16]}
inputs: {x: T}
outputs: {q: int8, scale: float32}
attributes: {block: 32}
compute: |
  blocks = unflatten(x, block)
  step = max(max(abs(blocks)), 1e-10) / 127
  q = flatten(cast(round(blocks / step), int8))
  scale = step[..., 0]
cuda: true
examples:
  - attributes: {block: 2}
    inputs: {x: [[127, -3, 10, -254]]}
    outputs: {q: [[127, -3, 5, -127]], scale: [[1, 2]]}
