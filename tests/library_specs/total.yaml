name: Total
domain: com.example
types: {T: [int64]}
inputs: {first: T, rest: {type: T, variadic: true, default: 0}}
outputs: {y: T}
compute: y = first + rest
