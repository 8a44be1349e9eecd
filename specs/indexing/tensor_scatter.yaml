name: TensorScatter
domain: ai.onnx
since: 24
doc: Writes new entries into a cache, from a place of its own for each of the batch.
types: {T: [any]}
narrow_types: {T: narrow}
inputs:
  past_cache: T
  update: T
  write_indices: {type: int64, optional: true, doc: 0 by default.}
outputs: {present_cache: T}
attributes:
  axis: {type: int, default: -2}
  mode: {type: string, choices: [linear, circular], default: linear, doc: A circular cache wraps around.}
handwritten: true
examples:
  - inputs: {past_cache: [[[1], [2], [3]]], update: [[[8]]], write_indices: [1]}
    outputs: {present_cache: [[[1], [8], [3]]]}
  - attributes: {axis: 1, mode: circular}
    inputs: {past_cache: [[1, 2, 3]], update: [[8, 9]], write_indices: [2]}
    outputs: {present_cache: [[9, 2, 8]]}
