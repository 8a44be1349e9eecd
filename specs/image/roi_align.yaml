name: RoiAlign
domain: ai.onnx
since: 16
doc: Cuts each region into bins, and pools bilinear samples that are evenly spaced in each bin.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: T
  rois: {type: T, doc: "A row for each region: left, top, right and bottom."}
  batch_indices: {type: int64, doc: The image of each region.}
outputs: {y: T}
attributes:
  mode: {type: string, choices: [avg, max], default: avg, doc: max takes the greatest weighted pixel of any sample.}
  output_height: 1
  output_width: 1
  sampling_ratio: {type: int, default: 0, doc: The samples along each side of a bin; with 0 its length rounded up.}
  spatial_scale: {type: float, default: 1.0, doc: Turns the rois into pixels of x.}
  coordinate_transformation_mode:
    type: string
    choices: [half_pixel, output_half_pixel]
    default: half_pixel
    doc: The second puts whole coordinates at the centres of pixels, and makes a region at least one pixel wide.
handwritten: true
sample: {x: [n, 8, 6, 6], rois: [n, 4], batch_indices: {indices: [n]}}
examples:
  - attributes: {output_width: 3}
    inputs: {x: [[[[0, 4, 8], [12, 16, 20]]]], rois: [[0, 0, 3, 2]], batch_indices: [0]}
    outputs: {y: [[[[6, 10, 14]]]]}
  - attributes: {mode: max, sampling_ratio: 1, spatial_scale: 0.5, coordinate_transformation_mode: output_half_pixel}
    inputs: {x: [[[[0, 4, 8], [12, 16, 20]]]], rois: [[2, 0, 4, 2]], batch_indices: [0]}
    outputs: {y: [[[[5]]]]}
