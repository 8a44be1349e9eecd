name: Repeated
domain: com.example.rows
doc: Stacks scaled copies of its input.
inputs: {x: float32}
outputs: {y: float32}
attributes:
  counts: {type: ints, default: [1]}
  scales: {type: floats, default: [1]}
  unit: {type: string, default: once}
body: {header: repeated.h, function: lists::Repeat, infer: lists::InferRepeat}
examples:
  - {attributes: {counts: [2], scales: [3], unit: twice}, inputs: {x: [1]}, outputs: {y: [[6], [6]]}}
