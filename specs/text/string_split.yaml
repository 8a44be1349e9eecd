name: StringSplit
domain: ai.onnx
since: 20
doc: Splits each string as Python's str.split does, along a new last axis that is padded with empty strings.
inputs: {x: string}
outputs:
  y: string
  z: {type: int64, doc: The number of parts of each.}
attributes:
  delimiter: {type: string, default: "", doc: By default any run of white space.}
  maxsplit: {type: int, default: -1, doc: The most splits in one string; by default there is no limit.}
handwritten: true
examples:
  - {inputs: {x: [" a  b ", c]}, outputs: {y: [[a, b], [c, ""]], z: [2, 1]}}
  - attributes: {delimiter: ",", maxsplit: 2}
    inputs: {x: ["a,,b,c"]}
    outputs: {y: [[a, "", "b,c"]], z: [3]}
