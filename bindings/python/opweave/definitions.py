"""`opweave.define`: from specs to functions in one call, compiled once."""

import copy
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TypeVar

from . import _native
from ._library_cache import open_cached
from .libraries import redefine

Spec = str | os.PathLike[str]
_SPEC_SUFFIXES = (".yaml", ".yml")
_HEADER = re.compile(rb"""header['"]?\s*:\s*['"]?([^'",}\r\n#]+)""")
_Opened = TypeVar("_Opened")


@dataclass(frozen=True)
class _Text:
    content: bytes


def _parse(spec: object) -> Path | _Text:
    if isinstance(spec, str) and ("\n" in spec or re.search(r"\bname['\"]?:\s", spec)):
        return _Text(textwrap.dedent(spec).encode(errors="replace"))
    if not isinstance(spec, str | os.PathLike) or "\0" in str(spec):
        raise _native.Error(f"a spec must be a path or YAML text, not {spec!r}")
    path = Path(spec).expanduser()
    if not path.exists():
        raise _native.Error(f"{path}: there is no such file or folder")
    return path


def _contents(spec: Path | _Text) -> Iterator[bytes]:
    """The specs, and the headers that a body may read: the one that it names, and all beside that."""
    if isinstance(spec, _Text):
        texts = {Path("text"): spec.content}
    else:
        files = (
            [file for file in sorted(spec.rglob("*")) if file.suffix.lower() in _SPEC_SUFFIXES]
            if spec.is_dir()
            else [spec]
        )
        texts = {file: file.read_bytes() for file in files}
    for file, text in texts.items():
        yield text
        for named in _HEADER.findall(text):
            header = file.parent / os.fsdecode(named.strip())
            yield from (
                path.read_bytes() for path in (header, *sorted(header.parent.glob("*.h*"))) if path.is_file()
            )


def _compile(specs: Sequence[Path | _Text], flags: Sequence[str], library: Path) -> None:
    """In a process of its own, which may fork to run the examples."""
    with tempfile.TemporaryDirectory(prefix="opweave-") as scratch:
        paths = [
            spec if isinstance(spec, Path) else Path(scratch, f"<text {n}>")
            for n, spec in enumerate(specs, 1)
        ]
        for spec, path in zip(specs, paths, strict=True):
            if isinstance(spec, _Text):
                path.write_bytes(spec.content)
        names = (
            str(spec)
            if isinstance(spec, Path)
            else b"".join(re.findall(rb"\bname:\s*(\w+)", spec.content)[:1]).decode()
            for spec in specs
        )
        print(f"opweave: compiling {', '.join(names)}", file=sys.stderr, flush=True)
        options = ["--output", str(library), "--only-for", _native.instruction_set(), *flags]
        result = subprocess.run(
            [sys.executable, "-m", "opweave_codegen.builder", *options, "--", *paths],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    messages = result.stderr.replace(scratch + os.sep, "").strip()
    if result.returncode != 0:
        raise _native.Error(messages.removeprefix("error: "))
    if messages:
        warnings.warn(messages, stacklevel=6)


class Specs:
    """What `define` was given."""

    def __init__(self, specs: Iterable[Spec | Iterable[Spec]]) -> None:
        groups = [
            spec if isinstance(spec, Iterable) and not isinstance(spec, str | bytes) else [spec]
            for spec in specs
        ]
        self._parsed = [_parse(item) for group in groups for item in group]
        if not self._parsed:
            raise _native.Error("define needs a spec: a path, or YAML text")
        self.contents = [content for spec in self._parsed for content in _contents(spec)]

    def portable(self) -> "Specs":
        """The same for another process. Without a header to read, it needs no file."""
        if any(_HEADER.search(content) for content in self.contents):
            parsed: list[Path | _Text] = [
                spec.resolve() if isinstance(spec, Path) else spec for spec in self._parsed
            ]
        else:
            parsed = [_Text(content) for content in self.contents]
        copied = copy.copy(self)
        copied._parsed = parsed
        return copied

    def open(self, flags: Sequence[str], open_library: Callable[[Path], _Opened]) -> _Opened:
        """`flags` are those of `opweave build`."""
        sources = [*(flag.encode() for flag in flags), *self.contents]
        return open_cached(sources, partial(_compile, self._parsed, flags), open_library)


def define(*specs: Spec | Iterable[Spec]) -> SimpleNamespace:
    """Compiles specs, adds their operators to `opweave.ops` and later sessions, and returns the functions.

    A spec is a path to a file or folder, or YAML text. What was compiled is kept by content, for any
    process to find. Defining a name again changes later calls and sessions; earlier functions and sessions
    keep their code.
    """
    return Specs(specs).open(["--no-gradients"], redefine)
