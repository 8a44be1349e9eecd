name: DynamicQuantizeLinear
domain: ai.onnx
since: 11
doc: Quantises x with the scale and the zero point that spread its values, and 0, over uint8.
types: {T: [float32]}
inputs: {x: T}
outputs: {y: uint8, y_scale: T, y_zero_point: uint8}
handwritten: true
sample: {x: [n, 64]}
examples:
  - {inputs: {x: [-10, 0, 3, 500]}, outputs: {y: [0, 5, 7, 255], y_scale: 2, y_zero_point: 5}}
