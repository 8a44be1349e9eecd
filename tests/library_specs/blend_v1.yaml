name: Blend
domain: com.example
types: {T: [float32]}
inputs: {a: T}
outputs: {y: T}
compute: y = -a
