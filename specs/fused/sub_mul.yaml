name: SubMul
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Multiplies the difference of a and b by c.
types: {T: [floats]}
inputs: {a: T, b: T, c: T}
outputs: {y: T}
attributes:
  negative: {type: bool, default: false, doc: Swaps the two sides of the subtraction.}
compute: y = where(negative, b - a, a - b) * c
cuda: true
examples:
  - {inputs: {a: [5, 1], b: [2, 4], c: [3, 10]}, outputs: {y: [9, -30]}}
  - {attributes: {negative: true}, inputs: {a: [5, 1], b: [2, 4], c: [3, 10]}, outputs: {y: [-9, 30]}}
