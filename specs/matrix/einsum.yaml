name: Einsum
domain: ai.onnx
since: 12
doc: Sums of products in Einstein's notation, as NumPy's einsum.
types: {T: [numbers]}
types_since: {28: [bfloat16]}
inputs:
  inputs: {type: T, variadic: true}
outputs: {output: T}
attributes:
  equation: {type: string, doc: 'Such as "bij,bjk->bik".'}
handwritten: true
traits: [reads_strides]
examples:
  - attributes: {equation: "ij,kj->ik"}
    inputs: {inputs: [[[1, 2, 3], [4, 5, 6]], [[1, 0, 1], [0, 1, 1]]]}
    outputs: {output: [[4, 5], [10, 11]]}
  - types: {T: int32}
    attributes: {equation: "...ii"}
    inputs: {inputs: [[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]]}
    outputs: {output: [5, 13]}
