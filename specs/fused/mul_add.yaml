name: MulAdd
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Adds c to the product of a and b. The product is rounded first, as in the unfused graph.
types: {T: [floats]}
inputs: {a: T, b: T, c: T}
outputs: {y: T}
attributes:
  transposeMiddle: {type: bool, default: false, doc: Swaps the two middle axes of a result of rank 4.}
transpose: {permutation: [0, 2, 1, 3], when: transposeMiddle}
compute: y = a * b + c
cuda: true
examples:
  - {inputs: {a: [0, 1], b: [10, 20], c: 2}, outputs: {y: [2, 22]}}
  - attributes: {transposeMiddle: true}
    inputs: {a: [[[[0, 1], [2, 3], [4, 5]], [[6, 7], [8, 9], [10, 11]]]], b: [10, 20], c: 2}
    outputs: {y: [[[[2, 22], [62, 142]], [[22, 62], [82, 182]], [[42, 102], [102, 222]]]]}
