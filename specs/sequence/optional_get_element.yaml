name: OptionalGetElement
domain: ai.onnx
since: 15
doc: The content of an optional, which must not be empty.
types: {T: [any]}
inputs:
  input: {type: T, kind: any}
outputs:
  output: {type: T, kind: any}
template: content_of
examples:
  - {inputs: {input: [1, 2]}, outputs: {output: [1, 2]}}
