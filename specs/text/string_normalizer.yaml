name: StringNormalizer
domain: ai.onnx
since: 10
doc: Drops the strings that are stop words, and changes the case of the others. If none is left, it gives one empty string.
inputs:
  x: {type: string, doc: "[n] or [1, n], in UTF-8."}
outputs: {y: string}
attributes:
  case_change_action: {type: string, choices: [NONE, LOWER, UPPER], default: NONE}
  is_case_sensitive: {type: bool, default: false, doc: Whether a stop word must match in case too.}
  locale: {type: string, default: "", doc: "Only Turkish and Azerbaijani, with their dotless i, make a difference."}
  stopwords: {type: strings, default: []}
handwritten: true
prepacks: []
examples:
  - attributes: {case_change_action: UPPER, stopwords: [the]}
    inputs: {x: [The, loom]}
    outputs: {y: [LOOM]}
  - attributes: {is_case_sensitive: true, stopwords: [the], locale: C}
    inputs: {x: [[The, the]]}
    outputs: {y: [[The]]}
