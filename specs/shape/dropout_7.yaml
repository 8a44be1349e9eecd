name: Dropout
domain: ai.onnx
since: 7
older_opsets: {since: 1, ignored_attributes: [consumed_inputs, is_test]}
doc: Its input, and a mask of ones in the same type.
types: {T: [float32, float64, float16]}
inputs: {data: T}
outputs:
  output: T
  mask: {type: T, optional: true}
handwritten: true
ignored_attributes: [ratio]
examples:
  - {inputs: {data: [3, 4]}, outputs: {output: [3, 4], mask: [1, 1]}}
