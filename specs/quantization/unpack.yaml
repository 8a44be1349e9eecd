name: Unpack
domain: ai.onnx
since: 29
doc: The codes that Pack has packed along an axis.
types: {W: [uint8, uint32]}
inputs:
  x: W
  count: {type: int64, doc: Of the codes in a row.}
outputs: {y: uint8}
attributes:
  axis: {type: int, default: -1}
  bits: {type: int, default: 0, doc: Of each code.}
  radix: {type: int, default: 0, doc: "In place of bits: the base in which a group of codes makes a number."}
  group_size: {type: int, default: 0}
handwritten: true
examples:
  - {attributes: {bits: 4}, inputs: {x: [33, 3], count: 3}, outputs: {y: [1, 2, 3]}}
  - {attributes: {radix: 10, group_size: 2, axis: 0}, inputs: {x: [405], count: 3}, outputs: {y: [1, 2, 3]}}
