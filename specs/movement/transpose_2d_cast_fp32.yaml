name: Transpose2DCastFP32
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Transposes a float16 matrix and widens it to float32.
inputs: {x: float16}
outputs: {y: float32}
handwritten: true
cuda: true
traits: [streams]
tuning: {group: transpose_cast}
sample: {x: [n, n]}
examples:
  - {inputs: {x: [[1, 2, 3], [4, 0.5, -65504]]}, outputs: {y: [[1, 4], [2, 0.5], [3, -65504]]}}
