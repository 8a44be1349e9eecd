name: Optional
domain: ai.onnx
since: 15
doc: An optional that holds the input, or nothing if there is none.
types: {T: [any]}
narrow_types: {T: narrow}
inputs:
  input: {type: T, kind: any, optional: true}
outputs:
  output: {type: T, kind: any}
handwritten: true
traits: [reads_strides]
ignored_attributes: [type]
examples:
  - {inputs: {input: [1, 2]}, outputs: {output: [1, 2]}}
