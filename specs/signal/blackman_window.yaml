name: BlackmanWindow
domain: ai.onnx
since: 17
doc: The window 0.42 - 0.5 cos(2 pi n / D) + 0.08 cos(4 pi n / D).
types: {I: [int64, int32], T: [numbers]}
inputs: {size: I}
outputs: {output: T}
attributes:
  periodic: {type: bool, default: true, doc: "Whether D is size, as for a spectrum, or size - 1, for a symmetric window."}
  output_datatype: {type: type, default: float32}
handwritten: true
examples:
  - {types: {T: float32}, inputs: {size: 4}, outputs: {output: [0, 0.34, 1, 0.34]}}
  - types: {T: float64}
    attributes: {periodic: false, output_datatype: float64}
    inputs: {size: 5}
    outputs: {output: [0, 0.34, 1, 0.34, 0]}
