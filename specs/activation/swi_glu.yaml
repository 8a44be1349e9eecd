name: SwiGLU
domain: ai.onnx
since: 28
doc: Swish of the gate a, times b.
types: {T: [floats]}
inputs: {a: T, b: T}
outputs: {y: T}
attributes:
  alpha: {type: float, default: 1.0, doc: As in Swish.}
broadcast: none
compute: y = Swish(a, alpha=alpha) * b
cuda: true
examples:
  - {inputs: {a: [0, 1, -1], b: [5, 2, 10]}, outputs: {y: [0, 1.462117, -2.689414]}}
