name: MaskedMean
domain: com.example
doc: The mean of each sequence's tokens, where its mask is set.
types: {T: [float32, float64, bfloat16]}
inputs: {x: T, mask: bool}
outputs: {y: T}
compute: |
  kept = mask[..., None]
  y = (sum(where(kept, x, 0), axis=1) / max(cast(sum(kept, axis=1), T), 1))[:, 0]
sample: {x: [n, 12, 64], mask: [n, 12]}
cuda: true
examples:
  - {inputs: {x: [[[1, 2], [3, 6], [9, 9]]], mask: [[true, true, false]]}, outputs: {y: [[2, 4]]}}
