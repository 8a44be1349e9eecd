"""Every operator as a function: `ops.Where(condition, x, y, out=None)`.

Inputs are NumPy arrays, objects with DLPack or the buffer protocol, or Python numbers and lists, which take
the type of the arrays beside them. Attributes are keyword arguments. An operator with several outputs
returns a tuple, and takes one as `out`. Optional outputs need `outputs=N`, which asks for the first N.
`ops.in_domain("com.example").Gelu` reaches an operator whose name is in several domains.
"""

import typing as _typing

from . import catalogue as _catalogue
from ._functions import functions_of as _functions_of
from ._functions import in_domain as in_domain

_functions = _functions_of(_catalogue.operators(shadowed=True))
globals().update(_functions)
__all__ = sorted(_functions)

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Callable[..., _typing.Any]: ...
