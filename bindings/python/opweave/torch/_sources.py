"""Where an operator comes from: that gives its formula, and brings it back from a pickle."""

import tempfile
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from opweave_codegen.model import Operator as Spec


class Source(ABC):
    """The generator is imported only when a formula is needed, as that takes most of a second."""

    namespace: str

    @abstractmethod
    def spec_of(self, name: str) -> "Spec | None":
        """None unless the operator is a formula."""

    @abstractmethod
    def texts(self) -> list[bytes]:
        """All the YAML that its formulas may depend on."""

    @abstractmethod
    def reduce(self, name: str) -> tuple[Any, ...]:
        """What pickles the operator."""


class BuiltIn(Source):
    namespace = "opweave"

    def spec_of(self, name: str) -> "Spec | None":
        from opweave_codegen.check.catalogue import builtin_catalogue

        spec = builtin_catalogue().operator(name)
        return None if isinstance(spec, str) or not spec.formulas else spec

    def texts(self) -> list[bytes]:
        from opweave_codegen.check.catalogue import builtin_specs

        return [path.read_bytes() for path in sorted(builtin_specs().rglob("*.yaml"))]

    def reduce(self, name: str) -> tuple[Any, ...]:
        from ._operator import built_in_operator

        return built_in_operator, (name,)


class Library(Source):
    """`recipe` is a function that opens the library again, with its arguments."""

    def __init__(self, path: Path, namespace: str, recipe: tuple[Any, ...]) -> None:
        self.namespace = namespace
        self._path = path
        self._recipe = recipe

    def texts(self) -> list[bytes]:
        from opweave_codegen.builder.table import Table

        try:
            return Table(self._path).specs()
        except ValueError:  # Format 1 has no specs.
            return []

    @cached_property
    def _specs(self) -> "dict[str, Spec]":
        from opweave_codegen.check.catalogue import formulas_of

        with tempfile.TemporaryDirectory(prefix="opweave-") as scratch:
            return {spec.unique_name: spec for spec in formulas_of(self.texts(), Path(scratch, "specs"))}

    def spec_of(self, name: str) -> "Spec | None":
        return self._specs.get(name)

    def reduce(self, name: str) -> tuple[Any, ...]:
        return _from_library, (name, *self._recipe)


def _from_library(name: str, open_library: Any, *arguments: Any) -> Any:
    return vars(open_library(*arguments))[name]
