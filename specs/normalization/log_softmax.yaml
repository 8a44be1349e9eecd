name: LogSoftmax
domain: ai.onnx
since: 13
doc: The logarithm of Softmax along an axis.
types: {T: [floats]}
inputs: {input: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: -1}
rows: {axes: axis}
compute: |
  # The greatest elements are counted apart: beside their 1, small terms would vanish.
  shifted = input - max(input)
  others = sum(where(shifted == 0, 0, exp(shifted))) + (sum(where(shifted == 0, 1, 0)) - 1)
  output = shifted - log1p(others)
gradient: grad_input = grad_output - exp(output) * sum(grad_output)
cuda: true
sample: {input: [n, 256]}
examples:
  - inputs: {input: [[1, 2], [1000, 1000]]}
    outputs: {output: [[-1.313262, -0.313262], [-0.693147, -0.693147]]}
  - attributes: {axis: 0}
    inputs: {input: [[1], [3]]}
    outputs: {output: [[-2.126928], [-0.126928]]}
