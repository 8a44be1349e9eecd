name: GridSample
domain: ai.onnx
since: 20
doc: Interpolates each channel of x at the points of a grid. Integers are rounded toward zero.
types: {T: [any], G: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: T
  grid: {type: G, doc: "The batch, the output's spatial axes, and a point's coordinates from the innermost axis. -1 to 1 spans the image."}
outputs: {y: T}
attributes:
  mode: {type: string, choices: [nearest, linear, cubic], default: linear}
  padding_mode: {type: string, choices: [zeros, border, reflection], default: zeros, doc: What a tap beyond the image reads.}
  align_corners: {type: bool, default: false, doc: Whether -1 and 1 are the centres of the outer pixels rather than their edges.}
handwritten: true
sample: {x: [n, 4, 8, 8], grid: [n, 8, 8, 2]}
sample_attributes: {mode: nearest}
examples:
  - inputs: {x: [[[[4, 8], [12, 16]]]], grid: [[[[0, 0], [0.5, -0.5], [1, 0.5]]]]}
    outputs: {y: [[[[10, 8, 8]]]]}
  - attributes: {mode: nearest, padding_mode: reflection, align_corners: true}
    inputs: {x: [[[[1, 2, 3], [4, 5, 6]]]], grid: [[[[2, -1], [-3, 1]]]]}
    outputs: {y: [[[[2, 6]]]]}
  - attributes: {mode: cubic, padding_mode: border, align_corners: true}
    inputs: {x: [[[[0, 32, 0], [0, 0, 0]]]], grid: [[[[0.5, -1]]]]}
    outputs: {y: [[[[19]]]]}
