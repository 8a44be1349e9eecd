name: GroupedMatMul
domain: ai.onnx
since: 29
doc: Multiplies each row by the matrices of the groups that it selects, as a mixture of experts does.
types: {T: [floats], I: [int64, int32]}
inputs:
  input: {type: T, doc: "[rows, depth]"}
  weights: {type: T, doc: "[groups, depth, columns]"}
  group_indices: {type: I, doc: "[rows, selections]"}
  bias: {type: T, optional: true, doc: "[groups, columns]"}
outputs:
  output: {type: T, doc: "[rows, selections, columns]"}
attributes:
  transB: {type: bool, default: false, doc: Whether the matrices of the weights are transposed.}
handwritten: true
prepacks: weights
tuning: {profile: compute_bound}
examples:
  - inputs:
      input: [[1, 2], [3, 4]]
      weights: [[[1], [1]], [[10], [0]]]
      group_indices: [[1, 0], [1, 1]]
      bias: [[0], [5]]
    outputs: {output: [[[15], [3]], [[35], [35]]]}
  - attributes: {transB: true}
    inputs: {input: [[1, 2]], weights: [[[1, 1], [2, 0]]], group_indices: [[0]]}
    outputs: {output: [[[3, 2]]]}
