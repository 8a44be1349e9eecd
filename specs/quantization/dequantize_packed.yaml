name: DequantizePacked
domain: ai.onnx
since: 29
doc: Decodes a tensor in one of GGUF's block formats. Those that need a grid of codes are refused.
types: {T: [floats]}
inputs: {x: uint8}
outputs: {y: T}
attributes:
  format: {type: string, doc: 'Such as "gguf:q4_0".'}
  shape: {type: ints}
  output_dtype: {type: type, sets: T, default: float32}
handwritten: true
examples:
  - attributes: {format: "gguf:q4_0", shape: [32], output_dtype: float16}
    inputs: {x: [0, 64, 153, 152, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 7]}
    outputs: {y: [2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -2, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -16]}
