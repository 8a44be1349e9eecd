name: Constant
domain: ai.onnx
since: 1
doc: The one value that it is given.
types: {T: [any]}
narrow_types: {T: narrow}
inputs:
  value: {type: T, optional: true, attribute: true}
  sparse_value: {type: T, optional: true, attribute: true}
  value_float: {type: float32, optional: true, attribute: true}
  value_floats: {type: float32, optional: true, attribute: true}
  value_int: {type: int64, optional: true, attribute: true}
  value_ints: {type: int64, optional: true, attribute: true}
  value_string: {type: string, optional: true, attribute: true}
  value_strings: {type: string, optional: true, attribute: true}
outputs: {output: T}
handwritten: true
examples:
  - {inputs: {value: [1.5, 2]}, outputs: {output: [1.5, 2]}}
  - types: {T: int64}
    inputs: {value_int: 7}
    outputs: {output: 7}
