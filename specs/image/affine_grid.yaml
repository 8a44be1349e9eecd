name: AffineGrid
domain: ai.onnx
since: 20
doc: The grid at which GridSample applies an affine map. Each point is theta times a pixel's coordinates, from -1 to 1, and a 1.
types: {T: [floats]}
inputs:
  theta: {type: T, doc: "[N,2,3] for images, or [N,3,4] for volumes."}
  size: {type: int64, doc: The shape of the images that the grid will give. Their channels do not matter.}
outputs: {grid: T}
attributes:
  align_corners: {type: bool, default: false, doc: Whether -1 and 1 are the centres of the outer pixels rather than their edges.}
handwritten: true
sample: {theta: [n, 2, 3], size: {values: [n, 1, 4, 4]}}
examples:
  - inputs: {theta: [[[2, 0, 1], [0, 1, 3]]], size: [1, 1, 1, 2]}
    outputs: {grid: [[[[0, 3], [2, 3]]]]}
  - attributes: {align_corners: true}
    inputs: {theta: [[[0, 1, 0], [1, 0, 0]]], size: [1, 3, 2, 2]}
    outputs: {grid: [[[[-1, -1], [-1, 1]], [[1, -1], [1, 1]]]]}
  - inputs: {theta: [[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 4, 1]]], size: [1, 1, 2, 1, 1]}
    outputs: {grid: [[[[[0, 0, -1]]], [[[0, 0, 3]]]]]}
