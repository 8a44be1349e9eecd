name: NegXplus1
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Subtracts x from 1.
types: {T: [floats, int32]}
inputs: {x: T}
outputs: {y: T}
compute: y = 1 - x
cuda: true
examples:
  - {inputs: {x: [0, 1, 0.25, -2]}, outputs: {y: [1, 0, 0.75, 3]}}
  - {types: {T: int32}, inputs: {x: [5, -2147483648]}, outputs: {y: [-4, -2147483647]}}
