name: Identity
domain: ai.onnx
since: 1
doc: Its input, which may be a tensor, a sequence or an optional.
types: {T: [any]}
types_since: {13: [bfloat16]}
narrow_types: {T: narrow}
inputs:
  input: {type: T, kind: any}
outputs:
  output: {type: T, kind: any}
handwritten: true
traits: [reads_strides, reshapes]
examples:
  - {inputs: {input: [1, 2]}, outputs: {output: [1, 2]}}
