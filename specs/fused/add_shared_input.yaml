name: AddSharedInput
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Adds a to b and to c. Each output has its own broadcast shape.
types: {T: [floats]}
inputs: {a: T, b: T, c: T}
outputs: {y0: T, y1: T}
compute: |
  y0 = a + b
  y1 = a + c
cuda: true
examples:
  - {inputs: {a: 2, b: [3, 4], c: [10, 20, 30]}, outputs: {y0: [5, 6], y1: [12, 22, 32]}}
