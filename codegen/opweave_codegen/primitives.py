"""The operations that a formula is built from, each with a NumPy definition and its derivatives."""

import enum
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .element_types import ALL, FLOATS, INTEGERS, NUMBERS, SIGNED


class Effect(enum.Enum):
    """What an operation does with its operands."""

    SELECTS = enum.auto()
    TESTS = enum.auto()
    """Gives a bool."""
    COMPUTES = enum.auto()
    """Exact or correctly rounded."""
    APPROXIMATES = enum.auto()
    """Within 4 ULP."""


@dataclass(frozen=True)
class Primitive:
    name: str
    """As a formula writes it."""
    arity: int
    types: tuple[str, ...]
    effect: Effect
    numpy: Callable[..., Any]
    ignores_sign: bool = False
    """Whether signed and unsigned integers of the same bits give the same bits."""
    gradients: tuple[str, ...] = ()
    """What each operand gets of the gradient g of the result y. The operands are a and b, and where's
    condition is c. An operand gets nothing if its text is empty or missing, and `where(test, ..., 0)` passes
    on no NaN or infinity from where the test fails."""


def _divide(a: Any, b: Any) -> Any:
    if a.dtype.kind == "f":
        return a / b
    return (a - np.fmod(a, b)) // b


def _through_float64(function: Callable[[float], float]) -> Callable[[Any], Any]:
    return lambda x: np.vectorize(function, otypes=[np.float64])(x).astype(x.dtype)


def _power(base: Any, exponent: Any) -> Any:
    if base.dtype.kind == "f":
        return np.power(base, exponent)
    is_unit = np.abs(base) == 1
    return np.where(
        (exponent < 0) & ~is_unit, 0, np.power(base, np.where(exponent < 0, exponent & 1, exponent))
    )


def _normcdf(x: float) -> float:
    return math.erfc(-x / math.sqrt(2)) / 2


def _sigmoid(x: Any) -> Any:
    small = np.exp(-np.abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


_BITS = (*INTEGERS, "bool")
_EXACT, _TESTS = Effect.COMPUTES, Effect.TESTS
_OF_REMAINDER = ("g", "-g * round((a - y) / b)")
_SPLIT_AT_A_TIE = "where(a == b, 0.5 * g, g)"


def _approximate(name: str, numpy: Callable[..., Any], gradient: str) -> Primitive:
    return Primitive(name, 1, FLOATS, Effect.APPROXIMATES, numpy, gradients=(gradient,))


# Its result has the type that the formula names, and so does its conversion.
CAST = Primitive("cast", 1, ALL, _EXACT, np.asarray, gradients=("g",))

OPERATORS = {
    (primitive.name, primitive.arity): primitive
    for primitive in (
        Primitive("+", 2, NUMBERS, _EXACT, np.add, ignores_sign=True, gradients=("g", "g")),
        Primitive("-", 2, NUMBERS, _EXACT, np.subtract, ignores_sign=True, gradients=("g", "-g")),
        Primitive("*", 2, NUMBERS, _EXACT, np.multiply, ignores_sign=True, gradients=("g * b", "g * a")),
        Primitive("/", 2, NUMBERS, _EXACT, _divide, gradients=("g * (1 / b)", "-(g * (1 / b) * y)")),
        Primitive("//", 2, INTEGERS, _EXACT, np.floor_divide),
        Primitive("%", 2, NUMBERS, _EXACT, np.remainder, gradients=_OF_REMAINDER),
        Primitive("-", 1, (*FLOATS, *SIGNED), _EXACT, np.negative, ignores_sign=True, gradients=("-g",)),
        Primitive("&", 2, _BITS, _EXACT, np.bitwise_and, ignores_sign=True),
        Primitive("|", 2, _BITS, _EXACT, np.bitwise_or, ignores_sign=True),
        Primitive("^", 2, _BITS, _EXACT, np.bitwise_xor, ignores_sign=True),
        Primitive("~", 1, _BITS, _EXACT, np.invert, ignores_sign=True),
        Primitive("<<", 2, INTEGERS, _EXACT, np.left_shift, ignores_sign=True),
        Primitive(">>", 2, INTEGERS, _EXACT, np.right_shift),
        Primitive("==", 2, ALL, _TESTS, np.equal, ignores_sign=True),
        Primitive("!=", 2, ALL, _TESTS, np.not_equal, ignores_sign=True),
        Primitive("<", 2, NUMBERS, _TESTS, np.less),
        Primitive("<=", 2, NUMBERS, _TESTS, np.less_equal),
        Primitive(">", 2, NUMBERS, _TESTS, np.greater),
        Primitive(">=", 2, NUMBERS, _TESTS, np.greater_equal),
    )
}

FUNCTIONS = {
    primitive.name: primitive
    for primitive in (
        Primitive(
            "where",
            3,
            ALL,
            Effect.SELECTS,
            np.where,
            ignores_sign=True,
            gradients=("", "where(c, g, 0)", "where(~c, g, 0)"),
        ),
        Primitive("isnan", 1, FLOATS, _TESTS, np.isnan),
        Primitive("isinf", 1, FLOATS, _TESTS, np.isinf),
        Primitive(
            "min",
            2,
            NUMBERS,
            _EXACT,
            np.minimum,
            gradients=(f"where(~(a > b), {_SPLIT_AT_A_TIE}, 0)", f"where(~(a < b), {_SPLIT_AT_A_TIE}, 0)"),
        ),
        Primitive(
            "max",
            2,
            NUMBERS,
            _EXACT,
            np.maximum,
            gradients=(f"where(~(a < b), {_SPLIT_AT_A_TIE}, 0)", f"where(~(a > b), {_SPLIT_AT_A_TIE}, 0)"),
        ),
        Primitive("abs", 1, NUMBERS, _EXACT, np.abs, gradients=("where(a != 0, g * copysign(1, a), 0)",)),
        Primitive("fmod", 2, NUMBERS, _EXACT, np.fmod, gradients=_OF_REMAINDER),
        Primitive(
            "copysign",
            2,
            FLOATS,
            _EXACT,
            np.copysign,
            gradients=("where(a != 0, g * copysign(1, a) * copysign(1, b), 0)",),
        ),
        Primitive("sqrt", 1, FLOATS, _EXACT, np.sqrt, gradients=("0.5 * g * (1 / y)",)),
        Primitive("floor", 1, FLOATS, _EXACT, np.floor),
        Primitive("ceil", 1, FLOATS, _EXACT, np.ceil),
        Primitive("round", 1, FLOATS, _EXACT, np.rint),
        _approximate("exp", np.exp, "g * y"),
        _approximate("expm1", np.expm1, "g * exp(a)"),
        _approximate("log", np.log, "g / a"),
        _approximate("log1p", np.log1p, "g / (1 + a)"),
        _approximate("tanh", np.tanh, "g * (1 - y * y)"),
        _approximate("sigmoid", _sigmoid, "g * (y * (1 - y))"),
        _approximate("erf", _through_float64(math.erf), "g * (2 / sqrt(pi)) * exp(-a * a)"),
        _approximate("erfc", _through_float64(math.erfc), "g * (-2 / sqrt(pi)) * exp(-a * a)"),
        _approximate("sin", np.sin, "g * cos(a)"),
        _approximate("cos", np.cos, "-(g * sin(a))"),
        _approximate("asin", np.arcsin, "g / sqrt((1 - a) * (1 + a))"),
        _approximate("acos", np.arccos, "-(g / sqrt((1 - a) * (1 + a)))"),
        _approximate("atan", np.arctan, "g / (1 + a * a)"),
        _approximate("normcdf", _through_float64(_normcdf), "g * (1 / sqrt(2 * pi)) * exp(-0.5 * a * a)"),
        Primitive(
            "pow",
            2,
            NUMBERS,
            Effect.APPROXIMATES,
            _power,
            gradients=(
                "where(b != 0, g * (b * pow(a, b - 1)), 0)",
                "where((a != 0) | (b < 0), g * (y * log(a)), 0)",
            ),
        ),
        CAST,
    )
}

# The steps of clip, for bounds that are not tensors. As in PyTorch, a value that just reaches one has no
# gradient.
CLIP_STEPS = {
    "max": replace(FUNCTIONS["max"], gradients=("where(a > b, g, 0)",)),
    "min": replace(FUNCTIONS["min"], gradients=("where(a < b, g, 0)",)),
}

# These came after the first release, so a user's spec of the same name goes before them.
LATER_FUNCTIONS = {
    primitive.name: primitive
    for primitive in (
        _approximate("log2", np.log2, "g / (a * log(2))"),
        _approximate("exp2", np.exp2, "g * y * log(2)"),
    )
}
# The same bits as exp. It takes a little longer, but spares masked scores the processor's slow underflow.
EXP_OF_SCORES = Primitive("exp_of_scores", 1, FLOATS, Effect.APPROXIMATES, np.exp)
# The same again in fewer steps, for an argument that cannot be positive.
EXP_OF_NEGATIVE = Primitive("exp_of_negative", 1, FLOATS, Effect.APPROXIMATES, np.exp)

CONSTANTS = {"inf": math.inf, "nan": math.nan, "pi": math.pi}
