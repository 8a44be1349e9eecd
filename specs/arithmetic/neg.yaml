name: Neg
domain: ai.onnx
since: 6
older_opsets: {since: 1, ignored_attributes: [consumed_inputs]}
doc: Changes the sign of x.
types: {T: [floats, signed]}
types_since: {13: [bfloat16]}
inputs: {x: T}
outputs: {y: T}
compute: y = -x
cuda: true
examples:
  - {inputs: {x: [1.5, -2]}, outputs: {y: [-1.5, 2]}}
  - types: {T: int8}
    inputs: {x: [-128, 5]}
    outputs: {y: [-128, -5]}
