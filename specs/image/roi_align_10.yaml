name: RoiAlign
domain: ai.onnx
since: 10
doc: Cuts each region into bins, and pools bilinear samples that are evenly spaced in each bin.
types: {T: [float32, float64, float16]}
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
handwritten: true
sample: {x: [n, 8, 6, 6], rois: [n, 4], batch_indices: {indices: [n]}}
examples:
  - attributes: {output_width: 2}
    inputs: {x: [[[[0, 4, 8], [12, 16, 20]]]], rois: [[0, 0, 2, 1]], batch_indices: [0]}
    outputs: {y: [[[[8, 12]]]]}
