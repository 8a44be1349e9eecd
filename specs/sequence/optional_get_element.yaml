name: OptionalGetElement
domain: ai.onnx
since: 15
doc: The content of an optional, which must not be empty.
types: {T: [any]}
narrow_types: {T: narrow}
inputs:
  input: {type: T, kind: any}
outputs:
  output: {type: T, kind: any}
handwritten: true
traits: [reads_strides]
examples:
  - {inputs: {input: [1, 2]}, outputs: {output: [1, 2]}}
