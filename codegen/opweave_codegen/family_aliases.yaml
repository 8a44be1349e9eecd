# Names that were released as built-in families. Each still selects its operators, and still has a header.
magnitude: [Abs, Ceil, Floor, Neg, Reciprocal, Round, Sign, Sqrt]
norm: [ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceSumSquare]
power: [Pow]
rectifier: [HardSigmoid, HardSwish, LeakyRelu, PRelu, Relu, Shrink, Softsign, ThresholdedRelu]
variadic: [Clip, Max, Mean, Min, Sum]
