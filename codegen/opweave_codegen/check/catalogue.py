"""A set of specs that may call each other."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..diagnostics import Location, Report
from ..emit.cpp_text import snake_case
from ..load.source import Source, load_source
from ..model import Operator
from .handwritten import implementation_of
from .names import report_clashes, unique_names
from .operator import read_operator

_MAX_CALL_DEPTH = 16
_LOOSE_FAMILY = "custom"


def builtin_specs() -> Path:
    """The built-in specs: inside the package once it is installed, and at the root of a checkout."""
    package = Path(__file__).parent.parent
    return package / "specs" if (package / "specs").is_dir() else package.parent.parent / "specs"


def _find_files(paths: Iterable[Path], report: Report) -> dict[Path, str]:
    """Each spec file with its family, which is the name of the folder that holds it."""
    files: dict[Path, tuple[Path, str]] = {}
    for path in paths:
        found = [path]
        if path.is_dir():
            found = sorted(
                file
                for file in path.rglob("*")
                if file.suffix.lower() in (".yaml", ".yml")
                and not any(part.startswith(".") for part in file.relative_to(path).parts)
            )
            if not found:
                report.error(Location(str(path)), "the folder has no .yaml file")
        for file in found:
            folders = file.relative_to(path).parts[:-1]
            family = re.sub(r"[^a-z0-9]+", "_", folders[0].lower()).strip("_") if folders else ""
            files.setdefault(file.resolve(), (file, family or _LOOSE_FAMILY))
    return dict(files.values())


class Catalogue:
    """Checks each spec once, when it is first needed. A formula may also call the built-in specs."""

    def __init__(self, paths: Iterable[Path], report: Report, use_builtins: bool = True) -> None:
        loaded = (load_source(file, family, report) for file, family in _find_files(paths, report).items())
        self._sources = [source for source in loaded if source]
        self._names = unique_names(self._sources)
        self._use_builtins = use_builtins
        self._checked: dict[Source, Operator | None] = {}
        self._in_progress: list[Source] = []
        # A call means the newest version of an operator.
        by_age = sorted(self._sources, key=lambda source: source.get("since", default=1))
        self._newest = {self._names[source]: source for source in by_age if self._names[source]}

    def operators(self) -> list[Operator]:
        """Those without mistakes, sorted by unique name and opset."""
        report_clashes(self._sources, self._names)
        checked = [operator for source in self._sources if (operator := self._check(source))]
        return sorted(checked, key=lambda operator: (operator.unique_name, operator.signature.since))

    def __contains__(self, name: str) -> bool:
        # No built-in name is in lower case, and reading their specs takes a second.
        return name in self._newest or (not name.islower() and name in self.names())

    def names(self) -> list[str]:
        return [*self._newest, *(builtin_catalogue().names() if self._use_builtins else [])]

    def by_lower_case(self) -> dict[str, str]:
        return {snake_case(name): name for name in reversed(self.names())}

    def operator(self, name: str) -> Operator | str:
        source = self._newest.get(name)
        if source is None:
            return builtin_catalogue().operator(name)
        if source in self._in_progress:
            cycle = [self._names[item] for item in self._in_progress[self._in_progress.index(source) :]]
            return f"specs cannot be recursive: {' calls '.join([*cycle, name])}"
        if len(self._in_progress) >= _MAX_CALL_DEPTH:
            return f"specs call each other over {_MAX_CALL_DEPTH} deep"
        return self._check(source) or f"cannot call {name}, whose spec has errors"

    def built_in(self, path: str) -> Operator:
        """The built-in operator whose spec has this path. It must exist, and be free of mistakes."""
        owner = builtin_catalogue()
        operator = owner._check(next(item for item in owner._sources if implementation_of(item) == path))
        assert operator is not None
        return operator

    def _check(self, source: Source) -> Operator | None:
        if source not in self._checked:
            self._in_progress.append(source)
            self._checked[source] = read_operator(source, self._names[source], self)
            self._in_progress.pop()
        return self._checked[source]


def formulas_of(specs: Iterable[bytes], folder: Path) -> list[Operator]:
    """The newest version of each operator in a library's specs. They are written into `folder`, which is
    new."""
    folder.mkdir()
    for number, text in enumerate(specs):
        (folder / f"{number}.yaml").write_bytes(text)
    operators = Catalogue(sorted(folder.iterdir()), Report()).operators()
    return list({operator.unique_name: operator for operator in operators}.values())


@cache
def builtin_catalogue() -> Catalogue:
    return Catalogue([builtin_specs()], Report(), use_builtins=False)
