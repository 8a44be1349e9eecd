name: QuantizeLinear
domain: ai.onnx
since: 10
doc: Computes round(x / y_scale) + y_zero_point, saturated. It rounds to nearest even.
types: {T: [float32, float16, bfloat16, int32], S: [float32, float16, bfloat16, int32], Q: [uint8, int8, uint16, int16]}
narrow_types: {S: float8_e8m0fnu, Q: [float8, float4_e2m1fn, uint4, int4, uint2, int2]}
inputs:
  x: T
  y_scale: {type: S, doc: "One value, one for each place along the axis, or one for each block."}
  y_zero_point: {type: Q, optional: true}
outputs: {y: Q}
attributes:
  axis: {type: int, default: 1, doc: The one along which the scales vary.}
  block_size: {type: int, default: 0, doc: How many places share a scale. With 0 there is one list of scales.}
  output_dtype: {type: type, default: undefined, doc: "By default that of the zero point, or uint8."}
  precision: {type: type, default: undefined, doc: The type of the division; by default that of the scale.}
  saturate: {type: bool, default: true, doc: Whether what is too large for a float8 becomes its largest value.}
handwritten: true
sample: {x: [n, 64], y_scale: {values: [1]}}
examples:
  - types: {T: float32, S: float32, Q: uint8}
    inputs: {x: [-9, 1, 3, 5, 600], y_scale: 2, y_zero_point: 3}
    outputs: {y: [0, 3, 5, 5, 255]}
  - types: {T: float32, S: float32, Q: int8}
    attributes: {axis: -1, block_size: 2, output_dtype: int8, precision: float32, saturate: false}
    inputs: {x: [[4, -8, 12]], y_scale: [[2, 4]]}
    outputs: {y: [[2, -4, 3]]}
