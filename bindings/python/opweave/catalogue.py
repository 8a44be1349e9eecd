"""What the library can run."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import _native


@dataclass(frozen=True)
class OperatorInfo:
    name: str
    kernel: str
    """The C++ class: the unique name, with the opset added for all but the newest version."""
    doc: str
    domains: tuple[str, ...]
    since: int
    inputs: tuple[str, ...]
    required_inputs: int
    variadic: bool
    """Whether the last input may be repeated."""
    runs_on_cuda: bool
    outputs: tuple[str, ...]
    required_outputs: int
    attributes: tuple[tuple[str, float | int | str | tuple[float | int | str, ...] | None], ...]
    """Each name with its default, or with None if it is required."""
    types: tuple[str, ...]
    main_operand: int = 0
    """The place, among the inputs and then the outputs, of the operand that `types` describes."""
    gives_way: bool = False
    """Whether a library's operator of the same name takes its place, as for any added after 0.1.0."""
    older_since: int | None = None
    """The first opset of the models that it serves, if that is before `since`."""

    @property
    def first_opset(self) -> int:
        return self.older_since or self.since

    @property
    def unique_name(self) -> str:
        """Its function's name, which starts with its domain if another domain has the bare one."""
        return self.kernel if self.kernel.endswith(self.name) else self.kernel.removesuffix(f"V{self.since}")


def operator_info(fields: dict[str, Any]) -> OperatorInfo:
    return OperatorInfo(**{**fields, "types": tuple(dict.fromkeys(fields["types"]))})


def operators(*, shadowed: bool = False) -> list[OperatorInfo]:
    """The operators, sorted by domain, name and opset.

    Those whose bare name belongs to another domain's operator are listed only with `shadowed`.
    """
    known = map(operator_info, _native.describe_operators())
    return [item for item in known if shadowed or item.unique_name == item.name]


def require_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    by_lower_case = {name.lower(): name for name in known}
    for name in names:
        if name not in by_lower_case.values():
            close = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
            hint = f"did you mean {by_lower_case[close[0]]!r}?" if close else "`opweave ops` lists them"
            raise _native.Error(f"unknown {kind} {name!r}; {hint}")
