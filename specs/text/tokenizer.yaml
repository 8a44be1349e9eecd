name: Tokenizer
domain: com.microsoft
doc: Cuts each string into tokens, along a new last axis.
inputs:
  x: {type: string, doc: "[n] or [m, n], in UTF-8."}
outputs: {y: string}
attributes:
  mark: {type: bool, doc: Whether each string's tokens stand between the characters 2 and 3.}
  mincharnum: {type: int, doc: Shorter tokens are dropped.}
  pad_value: {type: string}
  separators: {type: strings, default: [], doc: Regular expressions for what lies between tokens. One empty one gives characters.}
  tokenexp: {type: string, default: "", doc: "Without separators, a regular expression for a token."}
handwritten: true
prepacks: []
examples:
  - attributes: {mark: false, mincharnum: 2, pad_value: "#", tokenexp: "[a-z]+"}
    inputs: {x: ["warp, a weft", loom]}
    outputs: {y: [[warp, weft], [loom, "#"]]}
