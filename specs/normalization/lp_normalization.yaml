name: LpNormalization
domain: ai.onnx
since: 1
doc: Divides each row by its L1 or L2 norm. A row of zeros stays as it is.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs: {input: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: -1}
  p: {type: string, choices: [L1, L2], codes: [1, 2], default: L2, doc: The norm. A node gives 1 or 2.}
rows: {axes: axis}
compute: |
  # In units of the greatest magnitude, the sum neither overflows nor underflows.
  peak = max(abs(input))
  scaled = input / where((peak == 0) | isinf(peak), 1, peak)
  total = sum(where(p == "L1", abs(scaled), scaled ** 2))
  size = where(total == 0, 1, total)
  output = scaled * (1 / where(p == "L1", size, sqrt(size)))
tuning: {profile: compute_bound}
sample: {input: [n, 256]}
examples:
  - {inputs: {input: [[3, -4], [0, 0]]}, outputs: {output: [[0.6, -0.8], [0, 0]]}}
  - attributes: {axis: 0, p: L1}
    inputs: {input: [[1, 2], [-3, 2]]}
    outputs: {output: [[0.25, 0.5], [-0.75, 0.5]]}
