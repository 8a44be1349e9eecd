"""`opweave.define`: from specs to functions in one call, compiled once."""

import fcntl
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import opweave_codegen

from . import _native
from .libraries import redefine

Spec = str | os.PathLike[str]
_GENERATOR = Path(opweave_codegen.__file__).parent
_SPEC_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class _Text:
    content: str


def _parse(spec: object) -> Path | _Text:
    if isinstance(spec, str) and ("\n" in spec or re.search(r"\bname['\"]?:\s", spec)):
        return _Text(textwrap.dedent(spec))
    if not isinstance(spec, str | os.PathLike) or "\0" in str(spec):
        raise _native.Error(f"a spec must be a path or YAML text, not {spec!r}")
    path = Path(spec).expanduser()
    if not path.exists():
        raise _native.Error(f"{path}: there is no such file or folder")
    return path


def _contents(spec: Path | _Text) -> Iterator[bytes]:
    """The specs, and the headers that a body may read: the one that it names, and all beside that."""
    if isinstance(spec, _Text):
        texts = {Path("text"): spec.content.encode(errors="surrogatepass")}
    else:
        files = (
            [file for file in sorted(spec.rglob("*")) if file.suffix.lower() in _SPEC_SUFFIXES]
            if spec.is_dir()
            else [spec]
        )
        texts = {file: file.read_bytes() for file in files}
    for file, text in texts.items():
        yield text
        for named in re.findall(rb"""header['"]?\s*:\s*['"]?([^'",}\r\n#]+)""", text):
            header = file.parent / os.fsdecode(named.strip())
            yield from (
                path.read_bytes() for path in (header, *sorted(header.parent.glob("*.h*"))) if path.is_file()
            )


@cache
def _build_identity() -> str:
    """Changes with the generator, and with the code that it links."""
    files = [Path(_native.__file__), *(file for file in _GENERATOR.rglob("*.*") if file.suffix != ".pyc")]
    return repr(sorted((file.name, (found := file.stat()).st_size, found.st_mtime_ns) for file in files))


def _key(specs: Sequence[Path | _Text]) -> str:
    digest = hashlib.sha256(
        repr((_build_identity(), _native.instruction_set(), os.environ.get("CXXFLAGS"))).encode()
    )
    for spec in specs:
        for content in _contents(spec):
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


def _compile(specs: Sequence[Path | _Text], library: Path) -> None:
    """In a process of its own, which may fork to run the examples."""
    with tempfile.TemporaryDirectory(prefix="opweave-") as scratch:
        paths = [
            spec if isinstance(spec, Path) else Path(scratch, f"<text {n}>")
            for n, spec in enumerate(specs, 1)
        ]
        for spec, path in zip(specs, paths, strict=True):
            if isinstance(spec, _Text):
                path.write_text(spec.content, encoding="utf-8", errors="replace")
        names = (
            str(spec) if isinstance(spec, Path) else "".join(re.findall(r"\bname:\s*(\w+)", spec.content)[:1])
            for spec in specs
        )
        print(f"opweave: compiling {', '.join(names)}", file=sys.stderr, flush=True)
        options = ["--output", str(library), "--only-for", _native.instruction_set()]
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
        warnings.warn(messages, stacklevel=3)


def define(*specs: Spec | Iterable[Spec]) -> SimpleNamespace:
    """Compiles specs, adds their operators to `opweave.ops` and later sessions, and returns the functions.

    A spec is a path to a file or folder, or YAML text. What was compiled is kept by content, for any
    process to find. Defining a name again changes later calls and sessions; earlier functions and sessions
    keep their code.
    """
    groups = [
        spec if isinstance(spec, Iterable) and not isinstance(spec, str | bytes) else [spec] for spec in specs
    ]
    parsed = [_parse(item) for group in groups for item in group]
    if not parsed:
        raise _native.Error("define needs a spec: a path, or YAML text")
    library = _cache_folder() / f"{_key(parsed)}.so"
    if library.exists():
        try:
            return redefine(library)
        except _native.Error as error:
            # A fault of the file names it. Any other would only come again.
            if not str(error).startswith(str(library)):
                raise
            library.unlink(missing_ok=True)
    with library.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            built = library.with_suffix(".new")
            _compile(parsed, built)
            # A process refuses a library whose time has changed since it loaded it, so that is fixed.
            os.utime(built, ns=(time.time_ns(), Path(_native.__file__).stat().st_mtime_ns))
            built.replace(library)
    return redefine(library)
