"""The operations that a formula is built from, each with a NumPy definition."""

import enum
import math
from collections.abc import Callable
from dataclasses import dataclass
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

# Its result has the type that the formula names, and so does its conversion.
CAST = Primitive("cast", 1, ALL, _EXACT, np.asarray)

OPERATORS = {
    (primitive.name, primitive.arity): primitive
    for primitive in (
        Primitive("+", 2, NUMBERS, _EXACT, np.add, ignores_sign=True),
        Primitive("-", 2, NUMBERS, _EXACT, np.subtract, ignores_sign=True),
        Primitive("*", 2, NUMBERS, _EXACT, np.multiply, ignores_sign=True),
        Primitive("/", 2, NUMBERS, _EXACT, _divide),
        Primitive("//", 2, INTEGERS, _EXACT, np.floor_divide),
        Primitive("%", 2, NUMBERS, _EXACT, np.remainder),
        Primitive("-", 1, (*FLOATS, *SIGNED), _EXACT, np.negative, ignores_sign=True),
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
        Primitive("where", 3, ALL, Effect.SELECTS, np.where, ignores_sign=True),
        Primitive("isnan", 1, FLOATS, _TESTS, np.isnan),
        Primitive("isinf", 1, FLOATS, _TESTS, np.isinf),
        Primitive("min", 2, NUMBERS, _EXACT, np.minimum),
        Primitive("max", 2, NUMBERS, _EXACT, np.maximum),
        Primitive("abs", 1, NUMBERS, _EXACT, np.abs),
        Primitive("fmod", 2, NUMBERS, _EXACT, np.fmod),
        Primitive("copysign", 2, FLOATS, _EXACT, np.copysign),
        Primitive("sqrt", 1, FLOATS, _EXACT, np.sqrt),
        Primitive("floor", 1, FLOATS, _EXACT, np.floor),
        Primitive("ceil", 1, FLOATS, _EXACT, np.ceil),
        Primitive("round", 1, FLOATS, _EXACT, np.rint),
        Primitive("exp", 1, FLOATS, Effect.APPROXIMATES, np.exp),
        Primitive("expm1", 1, FLOATS, Effect.APPROXIMATES, np.expm1),
        Primitive("log", 1, FLOATS, Effect.APPROXIMATES, np.log),
        Primitive("log1p", 1, FLOATS, Effect.APPROXIMATES, np.log1p),
        Primitive("tanh", 1, FLOATS, Effect.APPROXIMATES, np.tanh),
        Primitive("sigmoid", 1, FLOATS, Effect.APPROXIMATES, _sigmoid),
        Primitive("erf", 1, FLOATS, Effect.APPROXIMATES, _through_float64(math.erf)),
        Primitive("erfc", 1, FLOATS, Effect.APPROXIMATES, _through_float64(math.erfc)),
        Primitive("sin", 1, FLOATS, Effect.APPROXIMATES, np.sin),
        Primitive("cos", 1, FLOATS, Effect.APPROXIMATES, np.cos),
        Primitive("asin", 1, FLOATS, Effect.APPROXIMATES, np.arcsin),
        Primitive("acos", 1, FLOATS, Effect.APPROXIMATES, np.arccos),
        Primitive("atan", 1, FLOATS, Effect.APPROXIMATES, np.arctan),
        Primitive("normcdf", 1, FLOATS, Effect.APPROXIMATES, _through_float64(_normcdf)),
        Primitive("pow", 2, NUMBERS, Effect.APPROXIMATES, _power),
        CAST,
    )
}

# These came after the first release, so a user's spec of the same name goes before them.
LATER_FUNCTIONS = {
    primitive.name: primitive
    for primitive in (
        Primitive("log2", 1, FLOATS, Effect.APPROXIMATES, np.log2),
        Primitive("exp2", 1, FLOATS, Effect.APPROXIMATES, np.exp2),
    )
}
# The same bits as exp. It takes a little longer, but spares masked scores the processor's slow underflow.
EXP_OF_SCORES = Primitive("exp_of_scores", 1, FLOATS, Effect.APPROXIMATES, np.exp)

CONSTANTS = {"inf": math.inf, "nan": math.nan, "pi": math.pi}
