name: MulSigmoid
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Multiplies x by its own sigmoid, which is also called SiLU.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
compute: y = x * sigmoid(x)
max_ulp: 4
cuda: true
examples:
  - {inputs: {x: [1, -2, 0.5, 0]}, outputs: {y: [0.7310586, -0.2384058, 0.3112297, 0]}}
  - {types: {T: float32}, inputs: {x: [-17]}, outputs: {y: [-7.04e-7]}}
  - {types: {T: float16}, inputs: {x: [-6, -8]}, outputs: {y: [-0.01484, -0.002683]}}
