name: Doubled
domain: com.example
types: {U: [int32, int64]}
inputs: {x: float32}
outputs: {y: U}
attributes:
  to: {type: type, sets: U}
compute: y = cast(x + x, U)
examples:
  - {inputs: {x: [1.5]}, attributes: {to: int64}, outputs: {y: [3]}}
