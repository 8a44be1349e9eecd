"""Brings a folder in line with rendered files, touching only what differs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .emit.library import MARKER
from .files import replacing


@dataclass(frozen=True)
class Changes:
    written: dict[Path, bytes]
    removed: list[Path]

    def __bool__(self) -> bool:
        return bool(self.written or self.removed)

    def apply(self) -> None:
        for path, content in self.written.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(content)
        for path in self.removed:
            path.unlink()


def _is_generated(path: Path) -> bool:
    with path.open("rb") as file:
        return MARKER.encode() in file.readline(200)


def plan_changes(folder: Path, files: Mapping[Path, str]) -> Changes:
    """A file that is not wanted is stale only if it carries the generator's marker; others are left alone."""
    wanted = {folder / path: text.encode() for path, text in files.items()}
    written = {
        path: content
        for path, content in wanted.items()
        if not path.is_file() or path.read_bytes() != content
    }
    removed = [
        path
        for path in sorted(folder.rglob("*"))
        if path not in wanted and path.is_file() and _is_generated(path)
    ]
    return Changes(written, removed)
