name: Col2Im
domain: ai.onnx
since: 18
doc: Adds sliding blocks back into an image, as PyTorch's fold does. Bools are joined by or.
types: {T: [numbers, bool]}
inputs:
  input: {type: T, doc: "The batch, then the channels times a block's elements, then the blocks."}
  image_shape: {type: int64, doc: The spatial lengths of the output.}
  block_shape: {type: int64, doc: Those of a block before it is dilated.}
outputs: {output: T}
attributes:
  strides: {type: ints, default: [], doc: 1 by default.}
  dilations: {type: ints, default: [], doc: 1 by default.}
  pads: {type: ints, default: [], doc: Before each axis and then after each. What falls there is dropped.}
handwritten: true
sample: {input: [n, 4, 49], image_shape: {values: [8, 8]}, block_shape: {values: [2, 2]}}
examples:
  - inputs: {input: [[[1, 2], [3, 4]]], image_shape: [1, 3], block_shape: [1, 2]}
    outputs: {output: [[[[1, 5, 4]]]]}
  - attributes: {strides: [2, 2], pads: [0, 1, 0, 0]}
    inputs: {input: [[[1, 2], [3, 4]]], image_shape: [1, 3], block_shape: [1, 2]}
    outputs: {output: [[[[3, 2, 4]]]]}
  - attributes: {dilations: [2, 2]}
    inputs: {input: [[[1, 2], [3, 4]]], image_shape: [1, 4], block_shape: [1, 2]}
    outputs: {output: [[[[1, 2, 3, 4]]]]}
