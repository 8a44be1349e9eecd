name: RegexFullMatch
domain: ai.onnx
since: 20
doc: Whether each whole string matches a regular expression, in RE2's syntax.
inputs: {x: string}
outputs: {y: bool}
attributes:
  pattern: {type: string, default: ""}
handwritten: true
prepacks: []
examples:
  - attributes: {pattern: "w[a-z]+"}
    inputs: {x: [warp, weft, a warp]}
    outputs: {y: [true, true, false]}
