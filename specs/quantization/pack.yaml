name: Pack
domain: ai.onnx
since: 29
doc: Packs small codes into words along an axis, from the lowest bit.
types: {W: [uint8, uint32]}
inputs: {x: uint8}
outputs: {y: W}
attributes:
  axis: {type: int, default: -1}
  bits: {type: int, default: 0, doc: Of each code.}
  radix: {type: int, default: 0, doc: "In place of bits: the base in which a group of codes makes a number."}
  group_size: {type: int, default: 0}
  output_type: {type: type, sets: W, default: uint8}
handwritten: true
examples:
  - {attributes: {bits: 4}, inputs: {x: [1, 2, 3]}, outputs: {y: [33, 3]}}
  - {attributes: {radix: 10, group_size: 2, axis: 0, output_type: uint32}, inputs: {x: [1, 2, 3]}, outputs: {y: [405]}}
