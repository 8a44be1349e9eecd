name: GeGLU
domain: ai.onnx
since: 29
doc: Gelu of the gate a, times b.
types: {T: [floats]}
inputs: {a: T, b: T}
outputs: {y: T}
attributes:
  approximate: {type: string, choices: [none, tanh], default: none, doc: As in Gelu.}
broadcast: none
compute: y = Gelu(a, approximate=approximate) * b
cuda: true
examples:
  - {inputs: {a: [0, 1, -1], b: [5, 2, 10]}, outputs: {y: [0, 1.682689, -1.586553]}}
  - attributes: {approximate: tanh}
    inputs: {a: [1], b: [2]}
    outputs: {y: [1.682384]}
