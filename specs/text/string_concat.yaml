name: StringConcat
domain: ai.onnx
since: 20
doc: Each string of x followed by that of y, with broadcasting.
inputs: {x: string, y: string}
outputs: {z: string}
handwritten: true
examples:
  - {inputs: {x: [[a], [b]], y: [c, d]}, outputs: {z: [[ac, ad], [bc, bd]]}}
