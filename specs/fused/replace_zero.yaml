name: ReplaceZero
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Replaces the zeros of x, or everything else. Negative zero is a zero, and NaN is not.
types: {T: [floats]}
inputs: {x: T}
outputs: {y: T}
attributes:
  by: {type: float, default: 0, doc: The replacement. Beyond the range of the type it becomes infinite.}
  equal: {type: bool, default: true, doc: Whether the zeros are replaced or all other values.}
compute: y = where((x == 0) == equal, by, x)
cuda: true
examples:
  - {attributes: {by: 7}, inputs: {x: [0, -0.0, 2, .nan]}, outputs: {y: [7, 7, 2, .nan]}}
  - {attributes: {by: 7, equal: false}, inputs: {x: [0, 2, .nan]}, outputs: {y: [0, 7, 7]}}
  - {types: {T: float16}, attributes: {by: -3.4028235e38}, inputs: {x: [0, 1]}, outputs: {y: [-.inf, 1]}}
