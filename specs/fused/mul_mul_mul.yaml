name: MulMulMul
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Multiplies four tensors, from left to right.
types: {T: [floats]}
inputs: {a: T, b: T, c: T, d: T}
outputs: {y: T}
compute: y = a * b * c * d
cuda: true
examples:
  - {inputs: {a: [1, 2], b: 3, c: [5, -5], d: 7}, outputs: {y: [105, -210]}}
