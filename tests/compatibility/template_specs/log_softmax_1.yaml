name: LogSoftmax
domain: com.example.templates
since: 1
doc: The logarithm of Softmax over all the axes from the given one onward.
types: {T: [float32, float64, float16]}
inputs: {input: T}
outputs: {output: T}
attributes:
  axis: {type: int, default: 1}
template: softmax
options: [logarithm, flatten]
sample: {input: [n, 256]}
examples:
  - attributes: {axis: 0}
    inputs: {input: [[1, 3]]}
    outputs: {output: [[-2.126928, -0.126928]]}
