name: Transpose2DCastFP16
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Transposes a float32 matrix and rounds it to float16, to nearest even.
inputs: {x: float32}
outputs: {y: float16}
handwritten: true
cuda: true
traits: [streams]
tuning: {group: transpose_cast}
sample: {x: [n, n]}
examples:
  - {inputs: {x: [[1, 2, 3], [4, 2049, 70000]]}, outputs: {y: [[1, 4], [2, 2048], [3, .inf]]}}
