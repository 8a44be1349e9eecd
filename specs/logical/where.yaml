name: Where
domain: ai.onnx
since: 9
doc: Takes x where the condition is true and y elsewhere, bit for bit.
types: {T: [numbers, bool, string]}
types_since: {16: [bfloat16]}
inputs: {condition: bool, x: T, y: T}
outputs: {output: T}
compute: output = where(condition, x, y)
cuda: true
examples:
  - inputs: {condition: [[true], [false]], x: [1, 2], y: -1}
    outputs: {output: [[1, 2], [-1, -1]]}
  - inputs: {condition: [true, false], x: [left, left], y: right}
    outputs: {output: [left, right]}
