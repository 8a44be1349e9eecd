"""Modifiers for `ops.FlexAttention`, and the path that attention took."""

from functools import lru_cache
from typing import Any

from . import _native


class Modifier:
    """A `score_mod` or `prob_mod` written as a formula, such as `score + slopes[h] * (k - q)`.

    The formula reads `score` (or `prob`), the positions `b`, `h`, `q` and `k`, and the arrays that are
    given by name, which are not copied. A formula without arrays can be passed as a plain string instead.
    """

    def __init__(self, formula: str, /, **tensors: Any) -> None:
        if not isinstance(formula, str):
            raise _native.Error(f"a modifier must be a formula or a Modifier, not a {type(formula).__name__}")
        self.formula = formula
        self._compiled = _native.Modifier(formula.encode(errors="backslashreplace").decode(), tensors)

    def __repr__(self) -> str:
        return f"Modifier({self.formula!r})"


def last_path() -> str:
    """The path that this thread's last call of an attention operator took, and why."""
    return _native.last_attention_path()


_from_text = lru_cache(maxsize=64)(Modifier)


def _compiled(value: Any) -> _native.Modifier:
    if not isinstance(value, Modifier):
        value = _from_text(value) if isinstance(value, str) else Modifier(value)
    return value._compiled  # type: ignore[no-any-return]
