name: GatherND
domain: ai.onnx
since: 11
doc: Picks one slice for each row of indices.
types: {T: [any], I: [int64, int32]}
types_since: {13: [bfloat16]}
inputs: {data: T, indices: I}
outputs: {output: T}
attributes:
  batch_dims: {type: int, default: 0, doc: The leading axes that data and indices share.}
handwritten: true
sample: {data: [8, 64], indices: [n, 1]}
examples:
  - {inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [[1, 2], [0, -3]]}, outputs: {output: [6, 1]}}
  - attributes: {batch_dims: 1}
    inputs: {data: [[1, 2, 3], [4, 5, 6]], indices: [[2], [0]]}
    outputs: {output: [3, 4]}
