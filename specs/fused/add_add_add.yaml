name: AddAddAdd
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Adds four tensors, from left to right.
types: {T: [floats]}
inputs: {a: T, b: T, c: T, d: T}
outputs: {y: T}
compute: y = a + b + c + d
cuda: true
examples:
  - {inputs: {a: [1, 2], b: 10, c: [100, 200], d: 1000}, outputs: {y: [1111, 1212]}}
