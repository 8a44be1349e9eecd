"""A set of specs that may call each other."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..diagnostics import Location, Report
from ..load.source import Source, load_source
from ..model import Operator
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
        self._use_builtins = use_builtins
        self._checked: dict[Source, Operator | None] = {}
        self._in_progress: list[Source] = []
        # A call means the newest version of an operator.
        by_age = sorted(self._sources, key=lambda source: source.get("since", default=1))
        self._newest = {source.get("name"): source for source in by_age if source.get("name")}

    def operators(self) -> list[Operator]:
        """Those without mistakes, sorted by name and opset."""
        self._report_clashes()
        checked = [operator for source in self._sources if (operator := self._check(source))]
        return sorted(checked, key=lambda operator: (operator.name, operator.signature.since))

    def __contains__(self, name: str) -> bool:
        return name in self._newest or name in self.names()

    def names(self) -> list[str]:
        return [*self._newest, *(builtin_catalogue().names() if self._use_builtins else [])]

    def operator(self, name: str) -> Operator | str:
        source = self._newest.get(name)
        if source is None:
            return builtin_catalogue().operator(name)
        if source in self._in_progress:
            cycle = [item.get("name") for item in self._in_progress[self._in_progress.index(source) :]]
            return f"specs cannot be recursive: {' calls '.join([*cycle, name])}"
        if len(self._in_progress) >= _MAX_CALL_DEPTH:
            return f"specs call each other over {_MAX_CALL_DEPTH} deep"
        return self._check(source) or f"cannot call {name}, whose spec has errors"

    def _check(self, source: Source) -> Operator | None:
        if source not in self._checked:
            self._in_progress.append(source)
            self._checked[source] = read_operator(source, self)
            self._in_progress.pop()
        return self._checked[source]

    def _report_clashes(self) -> None:
        """One name is one class and one Python function, so only its opset versions may share it."""
        seen: dict[str, list[Source]] = {}
        for source in (source for source in self._sources if source.get("name")):
            for other in seen.setdefault(source.get("name"), []):
                if other.get("domain") != source.get("domain") or other.get("since", default=1) == source.get(
                    "since", default=1
                ):
                    source.error(
                        ("name",),
                        f"{source.get('name')} is already defined in {other.document.file}; "
                        "rename it, or give a later version another 'since'",
                    )
            seen[source.get("name")].append(source)


@cache
def builtin_catalogue() -> Catalogue:
    return Catalogue([builtin_specs()], Report(), use_builtins=False)
