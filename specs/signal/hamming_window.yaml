name: HammingWindow
domain: ai.onnx
since: 29
doc: The window alpha - beta cos(2 pi n / D).
types: {I: [int64, int32], T: [numbers]}
inputs: {size: I}
outputs: {output: T}
attributes:
  alpha: 0.54
  beta: 0.46
  periodic: {type: bool, default: true, doc: "Whether D is size, as for a spectrum, or size - 1, for a symmetric window."}
  output_datatype: {type: type, default: float32}
handwritten: true
examples:
  - {types: {T: float32}, inputs: {size: 4}, outputs: {output: [0.08, 0.54, 1, 0.54]}}
  - types: {T: float64}
    attributes: {alpha: 0.75, beta: 0.25, periodic: false, output_datatype: float64}
    inputs: {size: 5}
    outputs: {output: [0.5, 0.75, 1, 0.75, 0.5]}
