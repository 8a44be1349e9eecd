name: MaxRoiPool
domain: ai.onnx
since: 1
doc: Cuts each region into bins of whole pixels, and takes the greatest of each bin. An empty bin gives 0.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: T
  rois: {type: T, doc: "A row for each region: its image, and then left, top, right and bottom, all included."}
outputs: {y: T}
attributes:
  pooled_shape: {type: ints, doc: The bins down and across.}
  spatial_scale: {type: float, default: 1.0, doc: Turns the rois into pixels of x.}
handwritten: true
examples:
  - attributes: {pooled_shape: [1, 2]}
    inputs: {x: [[[[7, 2, 3], [4, 5, 1]]]], rois: [[0, 0, 0, 2, 1]]}
    outputs: {y: [[[[7, 5]]]]}
  - attributes: {pooled_shape: [2, 1], spatial_scale: 0.5}
    inputs: {x: [[[[7, 2, 3], [-4, -5, -1]]]], rois: [[0, 0, 2, 2, 4]]}
    outputs: {y: [[[[-4], [0]]]]}
