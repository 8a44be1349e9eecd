name: ScatterNDOfShape
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: Scatters updates into zeros of a given shape, in index order, accumulating in float32.
types: {T: [float32, float16, bfloat16]}
inputs:
  shape: {type: int64, host: true}
  indices: {type: int64, doc: Rows of indices into the first axes of the output. A negative one wraps once.}
  updates: T
outputs: {y: T}
attributes:
  reduction:
    type: string
    choices: [none, add, mul, min, max]
    default: add
    doc: How an update joins what is there, starting from zero. With none, the last one wins.
  strategy: {type: string, choices: [none, optimize], default: none, doc: A hint that changes nothing.}
handwritten: true
cuda: true
traits: [streams]
tuning: {group: scatter_into_zeros}
sample: {shape: {values: [n, 1024]}, indices: {indices: [n, 1]}, updates: [n, 1024]}
examples:
  - attributes: {reduction: add}
    inputs: &inputs {shape: [4, 2], indices: [[0], [2], [0], [-1]], updates: [[1, 2], [3, -4], [5, -6], [7, 8]]}
    outputs: {y: [[6, -4], [0, 0], [3, -4], [7, 8]]}
  - {attributes: {reduction: none}, inputs: *inputs, outputs: {y: [[5, -6], [0, 0], [3, -4], [7, 8]]}}
  - {attributes: {reduction: max}, inputs: *inputs, outputs: {y: [[5, 2], [0, 0], [3, 0], [7, 8]]}}
  - {attributes: {reduction: min}, inputs: *inputs, outputs: {y: [[0, -6], [0, 0], [0, -4], [0, 0]]}}
  - {attributes: {reduction: mul}, inputs: *inputs, outputs: {y: [[0, 0], [0, 0], [0, 0], [0, 0]]}}
  - inputs: {shape: [2, 3], indices: [[0, 1], [1, -1], [0, 1]], updates: [10, 20, 30]}
    outputs: {y: [[0, 40, 0], [0, 0, 20]]}
