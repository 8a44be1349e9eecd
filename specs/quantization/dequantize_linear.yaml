name: DequantizeLinear
domain: ai.onnx
since: 10
doc: Computes (x - x_zero_point) * x_scale.
types: {T: [uint8, int8, uint16, int16, int32], S: [float32, float16, bfloat16], Y: [float32, float16, bfloat16]}
narrow_types: {T: [float8, float4_e2m1fn, uint4, int4, uint2, int2], S: float8_e8m0fnu}
inputs:
  x: T
  x_scale: {type: S, doc: "One value, one for each place along the axis, or one for each block."}
  x_zero_point: {type: T, optional: true}
outputs: {y: Y}
attributes:
  axis: {type: int, default: 1, doc: The one along which the scales vary.}
  block_size: {type: int, default: 0, doc: How many places share a scale. With 0 there is one list of scales.}
  output_dtype: {type: type, default: undefined, doc: By default that of the scale.}
handwritten: true
sample: {x: [n, 64], x_scale: [64]}
examples:
  - types: {T: uint8, S: float32, Y: float32}
    inputs: {x: [0, 3, 255], x_scale: 2, x_zero_point: 3}
    outputs: {y: [-6, 0, 504]}
  - types: {T: int8, S: float32, Y: float16}
    attributes: {axis: -1, block_size: 2, output_dtype: float16}
    inputs: {x: [[2, -4, 3]], x_scale: [[2, 4]]}
    outputs: {y: [[4, -8, 12]]}
