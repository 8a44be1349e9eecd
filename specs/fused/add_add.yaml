name: AddAdd
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Adds three tensors, from left to right.
types: {T: [floats]}
inputs: {a: T, b: T, c: T}
outputs: {y: T}
compute: y = a + b + c
cuda: true
examples:
  - {inputs: {a: [[1, 2, 3], [4, 5, 6]], b: [[10], [20]], c: 100}, outputs: {y: [[111, 112, 113], [124, 125, 126]]}}
  - {doc: The first sum cancels before c is added., inputs: {a: 1e30, b: -1e30, c: 1}, outputs: {y: 1}}
