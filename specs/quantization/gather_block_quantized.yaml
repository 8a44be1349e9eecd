name: GatherBlockQuantized
domain: com.microsoft
doc: Gather on data that has a scale for each block. An index that is out of range is an error.
types: {Q: [uint8, int8], S: [float32, float16, bfloat16], I: [int64, int32]}
narrow_types: {Q: [uint4, int4, float8, float4_e2m1fn]}
inputs:
  data: {type: Q, doc: "With uint8, the last axis is packed from the lowest bit."}
  indices: I
  scales: S
  zero_points: {type: Q, optional: true, doc: "By default half the range with uint8, and otherwise 0."}
outputs: {output: S}
attributes:
  gather_axis: {type: int, default: 0}
  quantize_axis: {type: int, default: 1}
  block_size: {type: int, default: 128, doc: 0 for the whole axis.}
  bits: {type: int, default: 4, doc: Of the codes in a uint8.}
handwritten: true
examples:
  - types: {S: float32, Q: uint8, I: int64}
    attributes: {block_size: 16}
    inputs: {data: [[152], [33]], indices: [1, 0], scales: [[2], [3]]}
    outputs: {output: [[-21, -18], [0, 2]]}
