name: Softmax
domain: com.example.templates
since: 13
doc: Exponentials, scaled to add up to 1 along an axis.
types: {T: [floats]}
inputs: {input: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: -1}
template: softmax
sample: {input: [n, 256]}
examples:
  - {inputs: {input: [[1, 2], [1000, 1000]]}, outputs: {output: [[0.268941, 0.731059], [0.5, 0.5]]}}
  - attributes: {axis: 0}
    inputs: {input: [[1], [3]]}
    outputs: {output: [[0.119203], [0.880797]]}
