name: WeightedTotal
domain: test
doc: (n1 + n17 + all elements of x1 to x17) * sum(weights) + sum(bias). It has more operands and attributes than a formula may.
types: {T: [int64]}
inputs:
  weights: T
  x1: {type: T, optional: true}
  x2: {type: T, optional: true}
  x3: {type: T, optional: true}
  x4: {type: T, optional: true}
  x5: {type: T, optional: true}
  x6: {type: T, optional: true}
  x7: {type: T, optional: true}
  x8: {type: T, optional: true}
  x9: {type: T, optional: true}
  x10: {type: T, optional: true}
  x11: {type: T, optional: true}
  x12: {type: T, optional: true}
  x13: {type: T, optional: true}
  x14: {type: T, optional: true}
  x15: {type: T, optional: true}
  x16: {type: T, optional: true}
  x17: {type: T, optional: true}
  bias: {type: T, optional: true}
outputs: {total: T, was_prepared: bool}
attributes:
  n1: 0
  n2: 0
  n3: 0
  n4: 0
  n5: 0
  n6: 0
  n7: 0
  n8: 0
  n9: 0
  n10: 0
  n11: 0
  n12: 0
  n13: 0
  n14: 0
  n15: 0
  n16: 0
  n17: 0
handwritten: true
prepacks: [weights, bias]
examples:
  - attributes: {n1: 1, n17: 2}
    inputs: {weights: [4, 6], x1: 3, x17: [4], bias: 5}
    outputs: {total: 105, was_prepared: false}
