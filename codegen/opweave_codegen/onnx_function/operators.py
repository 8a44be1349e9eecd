"""The standard operator for each primitive, and for each step that a row operation takes."""

OF_NUMBERS = {
    **{"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "%": "Mod", "negate": "Neg", "pow": "Pow"},
    **{"==": "Equal", "<": "Less", "<=": "LessOrEqual", ">": "Greater", ">=": "GreaterOrEqual"},
    **{"&": "BitwiseAnd", "|": "BitwiseOr", "^": "BitwiseXor", "~": "BitwiseNot", "shift": "BitShift"},
    **{"where": "Where", "isnan": "IsNaN", "isinf": "IsInf", "min": "Min", "max": "Max", "abs": "Abs"},
    **{"sqrt": "Sqrt", "floor": "Floor", "ceil": "Ceil", "round": "Round", "exp": "Exp", "log": "Log"},
    **{"tanh": "Tanh", "sigmoid": "Sigmoid", "erf": "Erf", "sin": "Sin", "cos": "Cos"},
    **{"asin": "Asin", "acos": "Acos", "atan": "Atan", "fmod": "Mod", "cast": "Cast"},
    **{"sum": "ReduceSum", "prod": "ReduceProd", "greatest": "ReduceMax", "least": "ReduceMin"},
    **{"constant": "Constant", "transpose": "Transpose", "shape": "Shape", "size": "Size", "range": "Range"},
    **{"gather": "Gather", "scatter": "ScatterElements", "slice": "Slice", "concat": "Concat"},
    **{"reshape": "Reshape", "expand": "Expand", "squeeze": "Squeeze", "unsqueeze": "Unsqueeze"},
}
OF_BOOLS = {"&": "And", "|": "Or", "^": "Xor", "~": "Not"}

# Primitives that ONNX lacks, in terms of others. The operands are a and b, and where's condition is c.
IN_OTHER_TERMS = {
    "!=": "~(a == b)",
    "//": "(a - a % b) / b",
    "copysign": "where((b < 0) | (1 / b < 0), -1, 1) * abs(a)",
    "expm1": "tanh(0.5 * a) * (exp(a) + 1)",
    "log1p": "where((1 + a == 1) | (a == inf), a, log(1 + a) * (a / (1 + a - 1)))",
    "log2": "log(a) / log(2)",
    "exp2": "pow(2, a)",
    "erfc": "1 - erf(a)",
    "normcdf": "0.5 * erfc(-a / sqrt(2))",
}
REMAINDER_OF_FLOATS = "where((fmod(a, b) != 0) & ((fmod(a, b) < 0) ^ (b < 0)), fmod(a, b) + b, fmod(a, b))"
POWER_OF_INTEGERS = "where((b < 0) & (abs(a) != 1), 0, pow(a, abs(b)))"
WHERE_OF_BOOLS = "(c & a) | (~c & b)"
