name: OptionalHasElement
domain: ai.onnx
since: 15
doc: Whether an optional holds something.
types: {T: [any]}
narrow_types: {T: narrow}
inputs:
  input: {type: T, kind: any, optional: true}
outputs: {output: bool}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {input: [0]}, outputs: {output: true}}
  - {inputs: {}, outputs: {output: false}}
