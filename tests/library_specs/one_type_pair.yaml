name: OneTypePair
domain: com.example
types: {T: [float32], U: [int8, int16]}
inputs: {x: T, other: U}
outputs: {y: int64}
body: {header: one_type.h, function: one_type::Pair}
