name: Gelu
domain: com.microsoft
doc: ONNX's exact Gelu, from before it was standard.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
compute: y = x * normcdf(x)
max_ulp: 40
examples:
  - {inputs: {x: [0, 1, -1]}, outputs: {y: [0, 0.841345, -0.158655]}}
