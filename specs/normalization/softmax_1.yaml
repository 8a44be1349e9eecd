name: Softmax
domain: ai.onnx
since: 1
doc: Exponentials, scaled to add up to 1 over all the axes from the given one onward.
types: {T: [float32, float64, float16]}
inputs: {input: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: 1}
rows: {axes_from: axis}
compute: |
  e = exp(input - max(input))
  output = e * (1 / sum(e))
cuda: true
sample: {input: [n, 256]}
examples:
  - attributes: {axis: 0}
    inputs: {input: [[1, 3]]}
    outputs: {output: [[0.119203, 0.880797]]}
