name: HammingWindow
domain: ai.onnx
since: 17
doc: The window 25/46 - 21/46 cos(2 pi n / D).
types: {I: [int64, int32], T: [numbers]}
inputs: {size: I}
outputs: {output: T}
attributes:
  periodic: {type: bool, default: true, doc: "Whether D is size, as for a spectrum, or size - 1, for a symmetric window."}
  output_datatype: {type: type, default: float32}
handwritten: true
examples:
  - {types: {T: float32}, inputs: {size: 4}, outputs: {output: [0.0869565, 0.5434783, 1, 0.5434783]}}
  - types: {T: float64}
    attributes: {periodic: false, output_datatype: float64}
    inputs: {size: 5}
    outputs: {output: [0.0869565, 0.5434783, 1, 0.5434783, 0.0869565]}
