"""Where a session's model comes from, so that another process can load it too."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._native import Error, data_folders_of


@dataclass(frozen=True)
class ModelBytes:
    content: bytes
    folders: tuple[Path, ...] = ()
    """Where its external data may lie."""

    def read(self) -> "ModelBytes":
        return self


class ModelFile:
    def __init__(self, given: Path, data_root: Path | None) -> None:
        self.given = given
        self.data_root = data_root
        self._folders = tuple(data_folders_of(given, data_root))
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
            return ModelBytes(self._path.read_bytes(), self._folders)
        except OSError as error:
            raise Error(f"cannot open {self.given}: {error.strerror}") from None


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and "\0" not in str(value)


def data_root_of(given: Any) -> Path | None:
    if given is None:
        return None
    if not _is_path(given):
        raise Error(f"data_root must be a path, not {given!r}")
    if not Path(given).is_dir():
        raise Error(f"data_root {given} is not a folder")
    return Path(given).absolute()


def source_of(model: Any, data_root: Any = None) -> ModelBytes | ModelFile:
    root = data_root_of(data_root)
    if hasattr(model, "SerializeToString"):
        model = model.SerializeToString()
    if isinstance(model, bytes | bytearray | memoryview):
        return ModelBytes(bytes(model), (root,) if root else ())
    if _is_path(model):
        return ModelFile(Path(model), root)
    raise Error(f"a model must be a path or bytes, not {type(model).__name__}")
