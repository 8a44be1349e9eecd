name: MaskedScatterNDOfShape
domain: yaourt.ortops.fused_kernel.cuda
other_domains: [onnx_extended.ortops.optim.cuda]
since: 1
doc: ScatterNDOfShape that skips each row of indices in which the masked value occurs.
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
  maskedValue:
    type: int
    default: -1
    other_names: [masked_value]
    doc: Compared with each index before a negative one wraps.
handwritten: true
cuda: true
traits: [streams]
tuning: {group: scatter_into_zeros}
sample: {shape: {values: [n, 1024]}, indices: {indices: [n, 1]}, updates: [n, 1024]}
examples:
  - attributes: {maskedValue: -1}
    inputs: &inputs {shape: [4, 2], indices: [[0], [2], [0], [-1]], updates: [[1, 2], [3, -4], [5, -6], [7, 8]]}
    outputs: {y: [[6, -4], [0, 0], [3, -4], [0, 0]]}
  - {attributes: {maskedValue: 0}, inputs: *inputs, outputs: {y: [[0, 0], [0, 0], [3, -4], [7, 8]]}}
