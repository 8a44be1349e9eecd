name: MaxUnpool
domain: ai.onnx
since: 9
doc: Puts each element where MaxPool found it, among zeros. The last of equal indices wins.
types: {T: [floats]}
types_since: {22: [bfloat16]}
inputs:
  x: T
  indices: {type: int64, doc: The place of each element in the whole output.}
  output_shape: {type: int64, optional: true, doc: By default the least shape that pools to that of x.}
outputs: {output: T}
attributes:
  kernel_shape: {type: ints, doc: The number of taps along each spatial axis.}
  strides: {type: ints, default: [], doc: The steps between windows; 1 by default.}
  pads: {type: ints, default: [], doc: The padding before each spatial axis and then that after.}
handwritten: true
examples:
  - attributes: {kernel_shape: [2, 2], strides: [2, 2]}
    inputs: {x: [[[[5, 8]]]], indices: [[[[1, 6]]]]}
    outputs: {output: [[[[0, 5, 0, 0], [0, 0, 8, 0]]]]}
  - attributes: {kernel_shape: [2], strides: [2]}
    inputs: {x: [[[5, 8]]], indices: [[[1, 2]]], output_shape: [1, 1, 5]}
    outputs: {output: [[[0, 5, 8, 0, 0]]]}
  - attributes: {kernel_shape: [3], strides: [2], pads: [1, 1]}
    inputs: {x: [[[5, 8]]], indices: [[[0, 2]]]}
    outputs: {output: [[[5, 0, 8]]]}
