name: MulMulSigmoid
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Gates x by y times the sigmoid of y, as SwiGLU does.
types: {T: [floats]}
inputs: {x: T, y: T}
outputs: {z: T}
compute: z = x * MulSigmoid(y)
max_ulp: 5
cuda: true
examples:
  - inputs: {x: [2, 3, -1, 4], y: [1, -2, 0.5, 0]}
    outputs: {z: [1.462117, -0.7152175, -0.3112297, 0]}
