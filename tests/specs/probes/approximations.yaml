name: Approximations
domain: test
doc: Primitives that approximate.
types: {T: [float32, float64]}
inputs: {x: T}
outputs: {y0: T, y1: T, y2: T, y3: T, y4: T, y5: T, y6: T, y7: T, y8: T, y9: T, y10: T,
          y11: T, y12: T, y13: T, y14: T}
compute: |
  y0, y1, y2, y3 = exp(x), expm1(x), log(x), log1p(x)
  y4, y5, y6, y7 = tanh(x), sigmoid(x), erf(x), erfc(x)
  y8, y9, y10 = sin(x), cos(x), x ** 1.5
  y11, y12, y13, y14 = asin(x), acos(x), atan(x), normcdf(x)
cuda: true
examples:
  - inputs: {x: 1}
    outputs: {y0: 2.718282, y1: 1.718282, y2: 0, y3: 0.693147, y4: 0.761594, y5: 0.731059, y6: 0.842701,
              y7: 0.157299, y8: 0.841471, y9: 0.540302, y10: 1, y11: 1.570796, y12: 0, y13: 0.785398,
              y14: 0.841345}
