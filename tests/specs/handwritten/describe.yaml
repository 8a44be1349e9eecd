name: Describe
domain: test
doc: Writes out its attributes, of every type that is not one number.
inputs: {}
outputs: {text: string}
attributes:
  sizes: {type: ints}
  label: {type: string}
  pads: {type: ints, default: [1, -9223372036854775808]}
  scales: {type: floats, default: [0.5, 2]}
  names: {type: strings, default: [a, "\"b\\"]}
  mode: {type: string, default: "*/ plain"}
  table: {type: tensor, default: []}
handwritten: true
examples:
  - attributes: {sizes: [], label: ""}
    inputs: {}
    outputs: {text: '||1, -9223372036854775808|0.5, 2|a, "b\|*/ plain|none'}
  - attributes: {sizes: [3], label: "é", pads: [], scales: [-inf], names: ["", x], mode: m, table: {uint8: [[1, 2]]}}
    inputs: {}
    outputs: {text: "3|é||-inf|, x|m|uint8[1,2]"}
