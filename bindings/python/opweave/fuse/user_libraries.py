"""The formulas of a library that `opweave build` made."""

from pathlib import Path

from opweave_codegen.builder.table import Table
from opweave_codegen.check.catalogue import formulas_of
from opweave_codegen.model import Operator

from .._native import Error


def formulas_in(library: Path, folder: Path) -> list[Operator]:
    """The newest version of each. Their specs are written into `folder`, which is new."""
    try:
        specs = Table(library.resolve()).specs()
    except OSError as error:
        raise Error(f"cannot load the library {error}") from None
    except ValueError:
        raise Error(
            f"{library} does not list its formulas; build it with this release of `opweave build`"
        ) from None
    return formulas_of(specs, folder)
