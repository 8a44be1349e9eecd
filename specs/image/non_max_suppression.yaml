name: NonMaxSuppression
domain: ai.onnx
since: 10
doc: For each image and class, selects boxes by falling score, and skips those that overlap a selected one too much.
inputs:
  boxes: {type: float32, doc: "[batch,count,4]"}
  scores: {type: float32, doc: "[batch,classes,count]"}
  max_output_boxes_per_class: {type: int64, optional: true, doc: 0 by default.}
  iou_threshold: {type: float32, optional: true, doc: The greatest intersection over union that is kept; 0 by default.}
  score_threshold: {type: float32, optional: true, doc: Only a greater score counts.}
outputs:
  selected_indices: {type: int64, doc: "A row for each selected box: its image, its class and its index."}
attributes:
  center_point_box: {type: bool, default: false, doc: Whether a box is its centre and its size rather than two opposite corners.}
handwritten: true
sample: {boxes: [n, 64, 4], scores: [n, 4, 64], max_output_boxes_per_class: {values: [8]}}
examples:
  - inputs:
      boxes: [[[0, 0, 2, 2], [0, 0, 2, 3], [0, 1, 2, 4]]]
      scores: [[[0.5, 0.75, 0.25]]]
      max_output_boxes_per_class: [3]
      iou_threshold: [0.5]
    outputs: {selected_indices: [[0, 0, 1], [0, 0, 2]]}
  - attributes: {center_point_box: true}
    inputs:
      boxes: [[[0, 0, 2, 2], [2, 0, 2, 2]]]
      scores: [[[1, 1], [0.25, 1]]]
      max_output_boxes_per_class: [2]
      score_threshold: [0.25]
    outputs: {selected_indices: [[0, 0, 0], [0, 0, 1], [0, 1, 1]]}
