name: Resize
domain: ai.onnx
since: 11
doc: Interpolates x at evenly spaced places along any of its axes. Integers are rounded to nearest even.
types: {T: [any], R: [float32, float64, float16]}
types_since: {13: [bfloat16]}
inputs:
  x: T
  roi: {type: R, optional: true, doc: For tf_crop_and_resize. The start on each axis and then the ends; 0 to 1 is all.}
  scales: {type: float32, optional: true, doc: A factor for each axis. The lengths are rounded down.}
  sizes: {type: int64, optional: true, doc: A length for each axis; in place of the scales.}
outputs: {y: T}
attributes:
  mode: {type: string, choices: [nearest, linear, cubic], default: nearest}
  coordinate_transformation_mode:
    type: string
    choices:
      [half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric, tf_half_pixel_for_nn,
       tf_crop_and_resize]
    default: half_pixel
    doc: Where an output lies in the input.
  nearest_mode: {type: string, choices: [round_prefer_floor, round_prefer_ceil, floor, ceil], default: round_prefer_floor}
  cubic_coeff_a: {type: float, default: -0.75}
  antialias: {type: bool, default: false, doc: Whether a linear or cubic filter widens as an axis shrinks.}
  exclude_outside: {type: bool, default: false, doc: Whether taps beyond the input are dropped. Otherwise they read its edge.}
  extrapolation_value: {type: float, default: 0.0, doc: For an output that the roi puts beyond the input.}
  axes: {type: ints, default: [], doc: Those that the lists are for; all by default.}
  keep_aspect_ratio_policy:
    type: string
    choices: [stretch, not_larger, not_smaller]
    default: stretch
    doc: Unless it is stretch, the listed axes share one scale, and the sizes are bounds.
  channels_last: {type: bool, default: false, doc: Whether axis 1 of the input and the output has moved to the end. Lists still count it as axis 1.}
handwritten: true
traits: [has_channels_last_form]
sample: {x: [n, 2, 24, 16], sizes: {values: [n, 2, 12, 32]}}
examples:
  - inputs: {x: [[1, 2], [3, 4]], sizes: [2, 4]}
    outputs: {y: [[1, 1, 2, 2], [3, 3, 4, 4]]}
  - attributes: {mode: linear}
    inputs: {x: [[0, 4], [8, 12]], scales: [2, 2]}
    outputs: {y: [[0, 1, 3, 4], [2, 3, 5, 6], [6, 7, 9, 10], [8, 9, 11, 12]]}
  - attributes: {mode: cubic, coordinate_transformation_mode: align_corners, axes: [-1]}
    inputs: {x: [[0, 32, 0]], sizes: [5]}
    outputs: {y: [[0, 19, 32, 19, 0]]}
  - attributes: {mode: linear, antialias: true, exclude_outside: true}
    inputs: {x: [7, 0, 0, 14], sizes: [2]}
    outputs: {y: [3, 6]}
  - attributes: {mode: linear, coordinate_transformation_mode: tf_crop_and_resize, extrapolation_value: 9}
    inputs: {x: [0, 2, 4], roi: [0.25, 1.25], sizes: [3]}
    outputs: {y: [1, 3, 9]}
  - attributes: {keep_aspect_ratio_policy: not_larger, nearest_mode: ceil}
    inputs: {x: [[1, 2, 3, 4], [5, 6, 7, 8]], sizes: [2, 2]}
    outputs: {y: [[6, 8]]}
