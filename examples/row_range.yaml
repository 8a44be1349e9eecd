name: RowRange
domain: com.example
doc: The distance between the least and the greatest element of each row.
types: {T: [float32, int32]}
inputs: {x: T}
outputs: {y: T}
attributes:
  margin: {type: float, default: 0, doc: Added to each distance.}
body: {header: row_range.h, function: example::RowRange}
examples:
  - {inputs: {x: [[1, 5, 2], [7, 7, 7]]}, attributes: {margin: 0.5}, outputs: {y: [4.5, 0.5]}}
