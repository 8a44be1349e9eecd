name: Flatten
domain: ai.onnx
since: 1
doc: A matrix, whose rows stand for the axes before the given one.
types: {T: [any]}
types_since: {13: [bfloat16]}
narrow_types: {T: narrow}
inputs: {input: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: 1}
handwritten: true
traits: [reads_strides, reshapes]
examples:
  - attributes: {axis: 0}
    inputs: {input: [[1, 2, 3], [4, 5, 6]]}
    outputs: {output: [[1, 2, 3, 4, 5, 6]]}
  - {inputs: {input: [1, 2]}, outputs: {output: [[1], [2]]}}
