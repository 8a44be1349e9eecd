"""A cache of operator libraries compiled for this processor, keyed by a hash of their sources."""

import fcntl
import hashlib
import os
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

import opweave_codegen

from . import _native

_GENERATOR = Path(opweave_codegen.__file__).parent
_Opened = TypeVar("_Opened")


@cache
def _build_identity() -> str:
    """Changes with the generator, and with the code that it links."""
    files = [Path(_native.__file__), *(file for file in _GENERATOR.rglob("*.*") if file.suffix != ".pyc")]
    return repr(sorted((file.name, (found := file.stat()).st_size, found.st_mtime_ns) for file in files))


def digest_of(contents: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()[:32]


def _cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME", ""))
    default = (home if home.is_absolute() else Path("~/.cache").expanduser()) / "opweave/operators"
    folder = Path(os.environ.get("OPWEAVE_DEFINE_CACHE") or default)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _native.Error(
            f"cannot make the cache {folder}: {error.strerror}; set OPWEAVE_DEFINE_CACHE"
        ) from None
    return folder.resolve()


def open_cached(
    sources: Iterable[bytes], compile_to: Callable[[Path], None], open_library: Callable[[Path], _Opened]
) -> _Opened:
    """Processes that race for one library compile it once."""
    machine = repr((_build_identity(), _native.instruction_set(), os.environ.get("CXXFLAGS")))
    library = _cache_folder() / f"{digest_of([machine.encode(), *sources])}.so"
    if library.exists():
        try:
            return open_library(library)
        except _native.Error as error:
            # An error that names the file means that it is damaged. Any other would recur after a rebuild.
            if not str(error).startswith(str(library)):
                raise
            library.unlink(missing_ok=True)
    with library.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            built = library.with_suffix(".new")
            compile_to(built)
            # The loader refuses a library whose modification time has changed, so a rebuild gets the same.
            os.utime(built, ns=(time.time_ns(), Path(_native.__file__).stat().st_mtime_ns))
            built.replace(library)
    return open_library(library)
