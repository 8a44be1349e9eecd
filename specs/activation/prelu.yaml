name: PRelu
domain: ai.onnx
since: 7
older_opsets: {since: 1, broadcast: by_channels, ignored_attributes: [consumed_inputs]}
doc: Scales the negative values of x, each by its own slope.
types: {T: [floats, int32, int64, uint32, uint64]}
types_since: {9: [int32, int64, uint32, uint64], 16: [bfloat16]}
inputs: {x: T, slope: T}
outputs: {y: T}
broadcast: unidirectional
compute: y = where(x < 0, slope * x, x)
gradient: |
  grad_x = where(x > 0, grad_y, slope * grad_y)
  grad_slope = where(x > 0, 0, x * grad_y)
cuda: true
examples:
  - {inputs: {x: [[-2, -2], [3, -4]], slope: [0.5, 2]}, outputs: {y: [[-1, -4], [3, -8]]}}
