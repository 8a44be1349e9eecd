"""Where a session's model comes from, so that another process can load it too."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._native import Error


@dataclass(frozen=True)
class ModelBytes:
    content: bytes
    folder: Path | None = None
    """Where its external data lies."""

    def read(self) -> "ModelBytes":
        return self


class ModelFile:
    def __init__(self, given: Path) -> None:
        self.given = given
        self._path = given.absolute()
        self._version = self._current_version()

    def _current_version(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns

    def read(self) -> ModelBytes:
        if self._current_version() != self._version:
            raise Error(
                f"{self._path} has changed or gone since the session loaded it, so that cannot be pickled"
            )
        try:
            return ModelBytes(self._path.read_bytes(), self._path.parent)
        except OSError as error:
            raise Error(f"cannot open {self.given}: {error.strerror}") from None


def source_of(model: Any) -> ModelBytes | ModelFile:
    if hasattr(model, "SerializeToString"):
        model = model.SerializeToString()
    if isinstance(model, bytes | bytearray | memoryview):
        return ModelBytes(bytes(model))
    if isinstance(model, str | os.PathLike) and "\0" not in str(model):
        return ModelFile(Path(model))
    raise Error(f"a model must be a path or bytes, not {type(model).__name__}")
