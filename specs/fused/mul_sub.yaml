name: MulSub
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Subtracts c from the product of a and b.
types: {T: [floats]}
inputs: {a: T, b: T, c: T}
outputs: {y: T}
attributes:
  negative: {type: bool, default: false, doc: Swaps the two sides of the subtraction.}
compute: |
  product = a * b
  y = where(negative, c - product, product - c)
cuda: true
examples:
  - {inputs: {a: [5, 1], b: [2, 4], c: [3, 10]}, outputs: {y: [7, -6]}}
  - {attributes: {negative: true}, inputs: {a: [5, 1], b: [2, 4], c: [3, 10]}, outputs: {y: [-7, 6]}}
