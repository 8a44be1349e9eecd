name: TriMatrix
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Makes a matrix with one value below its diagonal, one on it and one above.
types: {T: [float32, float16, bfloat16]}
inputs:
  shape: {type: int64, host: true, doc: The numbers of rows and of columns.}
  values: {type: T, host: true, doc: "The three values, from the lower triangle to the upper."}
outputs: {y: T}
handwritten: true
cuda: true
traits: [streams]
tuning: {group: fill_triangles}
sample: {shape: {values: [n, n]}, values: [3]}
examples:
  - {inputs: {shape: [3, 4], values: [2, 3, 4]}, outputs: {y: [[3, 4, 4, 4], [2, 3, 4, 4], [2, 2, 3, 4]]}}
