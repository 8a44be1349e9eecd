# A user's operator whose name a built-in one took later. It must go on meaning what this file says.
name: Erfc
domain: com.example
inputs: {x: float32}
outputs: {y: float32}
compute: y = x + 100
