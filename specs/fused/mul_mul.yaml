name: MulMul
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Multiplies three tensors, from left to right.
types: {T: [floats]}
inputs: {a: T, b: T, c: T}
outputs: {y: T}
compute: y = a * b * c
cuda: true
examples:
  - {inputs: {a: [1, 2], b: [3, 4], c: -2}, outputs: {y: [-6, -16]}}
