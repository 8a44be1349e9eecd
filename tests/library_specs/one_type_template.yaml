name: OneTypeTemplate
domain: com.example
types: {T: [float32]}
inputs: {x: T}
outputs: {y: int64}
body: {header: one_type.h, function: one_type::Template}
