name: DepthToSpace
domain: ai.onnx
since: 1
doc: Spreads the channels of each pixel over a square block of pixels.
types: {T: [any]}
types_since: {13: [bfloat16]}
inputs:
  input: T
  blocksize: {type: int64, attribute: true, doc: The side of a block.}
outputs: {output: T}
attributes:
  mode:
    type: string
    choices: [DCR, CRD]
    default: DCR
    doc: The depth counts a block's rows, its columns and then the channels; with CRD, the channels first.
  channels_last: {type: bool, default: false, doc: Whether axis 1 of the input and the output has moved to the end.}
handwritten: true
traits: [has_channels_last_form]
sample: {input: [n, 4, 8, 16], blocksize: {values: [2]}}
examples:
  - inputs: {input: [[[[1]], [[2]], [[3]], [[4]], [[5]], [[6]], [[7]], [[8]]]], blocksize: 2}
    outputs: {output: [[[[1, 3], [5, 7]], [[2, 4], [6, 8]]]]}
  - attributes: {mode: CRD}
    inputs: {input: [[[[1]], [[2]], [[3]], [[4]], [[5]], [[6]], [[7]], [[8]]]], blocksize: 2}
    outputs: {output: [[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]]}
