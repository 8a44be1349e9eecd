name: RopeOfPairs
domain: com.example
doc: Rotary position embedding, which turns neighbouring elements together.
types: {T: [float32, float64, bfloat16]}
inputs: {x: T, cos: T, sin: T}
outputs: {y: T}
compute: |
  a, b = x[..., 0::2], x[..., 1::2]
  y = interleave(a * cos - b * sin, b * cos + a * sin)
sample: {x: [n, 128], cos: [n, 64], sin: [n, 64]}
cuda: true
examples:
  - {inputs: {x: [[1, 2, 3, 4]], cos: [[1, 0]], sin: [[0, 1]]}, outputs: {y: [[1, 2, -4, 3]]}}
