"""A spec file whose structure has been checked."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..diagnostics import Report
from .document import Document, KeyPath, load_document
from .structure import check_structure


@dataclass(frozen=True, eq=False)
class Source:
    document: Document
    family: str
    report: Report
    broken: set[KeyPath]

    def is_broken(self, *path: str | int) -> bool:
        """Whether this value, or one that holds it, was reported as unusable."""
        return any(path[:length] in self.broken for length in range(len(path) + 1))

    def is_intact(self, *path: str | int) -> bool:
        """Whether nothing around or inside this value was reported as unusable."""
        return not self.is_broken(*path) and not any(broken[: len(path)] == path for broken in self.broken)

    def get(self, *path: str | int, default: Any = None) -> Any:
        """The value, or the default if it is absent or unusable."""
        if self.is_broken(*path):
            return default
        value = self.document.data
        for part in path:
            if isinstance(part, int) and isinstance(value, list):  # noqa: SIM114
                value = value[part]
            elif isinstance(value, dict) and part in value:
                value = value[part]
            else:
                return default
        return value

    def error(self, path: KeyPath, message: str) -> None:
        self.report.error(self.document.at(*path), message)

    def key_error(self, path: KeyPath, message: str) -> None:
        self.report.error(self.document.at_key(*path), message)


def _expand_short_attributes(source: Source) -> None:
    """`eps: 1e-6` is short for `eps: {type: float, default: 1e-6}`."""
    attributes = source.get("attributes", default={})
    for name, written in attributes.items():
        if isinstance(written, bool | int | float):
            attributes[name] = {"type": type(written).__name__, "default": written}


def load_source(path: Path, family: str, report: Report) -> Source | None:
    document = load_document(path, report)
    if document is None:
        return None
    source = Source(document, family, report, check_structure(document, report))
    _expand_short_attributes(source)
    return source
