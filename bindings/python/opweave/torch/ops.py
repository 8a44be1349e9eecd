"""The built-in operators, and those that `opweave.torch` has defined or loaded, as functions of tensors.

They are called as those of `opweave.ops` are. Operators on sequences or strings are missing, and so are
random ones and those with any number of outputs.
"""

import typing as _typing

from ._operator import built_in_operators as _built_in_operators

globals().update(_built_in_operators())
__all__ = sorted(_built_in_operators())

if _typing.TYPE_CHECKING:
    from ._operator import Operator as _Operator

    def __getattr__(name: str) -> _Operator: ...
