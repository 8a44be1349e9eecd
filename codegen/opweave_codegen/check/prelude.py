"""The functions that are themselves formulas. A call of one is expanded where it stands."""

import ast
from functools import cache

_SOURCE = """
def rsqrt(x):
    return 1 / sqrt(x)

def silu(x):
    return x * sigmoid(x)

def trunc(x):
    return copysign(floor(abs(x)), x)

def square(x):
    return x * x

def isfinite(x):
    return abs(x) < inf

def maximum(a, b):
    return max(a, b)

def minimum(a, b):
    return min(a, b)

def atan2(y, x):
    slope = where(isinf(x) & isinf(y), 1, where((x == 0) & (y == 0), 0, abs(y / x)))
    angle = atan(slope)
    return copysign(where(copysign(1, x) < 0, pi - angle, angle), y)

def _atan2_gradient_y(g, y, x):
    return where((x != 0) | (y != 0), g * x / (x * x + y * y), 0)

def _atan2_gradient_x(g, y, x):
    return where((x != 0) | (y != 0), -g * y / (x * x + y * y), 0)

def logsumexp(x, axis):
    peak = max(x, axis=axis)
    shift = where(isinf(peak), 0, peak)
    return log(sum(exp(x - shift), axis=axis)) + shift

def any(x, axis):
    return max(cast(cast(x, bool), uint8), axis=axis) != 0

def all(x, axis):
    return min(cast(cast(x, bool), uint8), axis=axis) != 0

def _mean(x, axis):
    return sum(x, axis=axis) / length(x, axis=axis)

def _mean_of_short_integers(x, axis):
    return _mean(cast(x, int64), axis=axis)

def _mean_of_long_integers(x, axis):
    # The halves of each number are summed apart, so nothing overflows. The result is rounded toward zero.
    count = length(x, axis=axis)
    high = sum(x >> 32, axis=axis)
    rest = ((high % count) << 32) + sum(x & 0xFFFFFFFF, axis=axis)
    floored = ((high // count) << 32) + rest // count
    return where((floored < 0) & (rest % count != 0), floored + 1, floored)

def _vote(x, best, last):
    # A row with a NaN has NaN as its extreme. The numbers are those of rowwise::Vote.
    return where((x == best) | (x != x), where(last, cast(0, int32), -1), -0x80000000)

def _elected(key):
    return max(key, ~key)
"""


@cache
def prelude() -> dict[str, ast.FunctionDef]:
    """A parameter called axis is given by keyword. Names that start with an underscore are not for specs.

    `_f_gradient_x` takes the place of the derived gradient of f's parameter x.
    """
    return {item.name: item for item in ast.parse(_SOURCE).body if isinstance(item, ast.FunctionDef)}
