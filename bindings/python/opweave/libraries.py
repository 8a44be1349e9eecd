"""Operator libraries: those that `opweave build` makes, and the built-in one for ONNX Runtime."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from . import _native, catalogue, ops, tuning
from ._functions import functions_of

_FOLDER = Path(__file__).resolve().parent

FUSED_KERNEL_CUDA_LIB_PATH = str(_FOLDER / "libopweave_ort_cuda.so")
"""The fused operators for ONNX Runtime's CUDA and CPU providers. The file is there in a CUDA build only."""

# In the order in which they last took their operators' names.
_loaded: dict[Path, SimpleNamespace] = {}
_defined: set[Path] = set()
# The library that now serves each operator, by its domain and name.
_owners: dict[tuple[str, str], Path] = {}
_BUILT_INS = catalogue.operators(shadowed=True)
# The names in `ops` that a library may take over, as it may be older than the built-in operator.
_DISPLACEABLE = frozenset(
    {item.unique_name for item in _BUILT_INS}
    - {item.unique_name for item in _BUILT_INS if not item.gives_way}
)
# Those of them that no library has taken yet.
_not_yet_displaced = set(_DISPLACEABLE)


def may_displace(built_in: str) -> bool:
    return built_in in _DISPLACEABLE


def ort_library_path() -> str:
    """The fused operators for the CPU provider; give it to `SessionOptions.register_custom_ops_library`."""
    path = _FOLDER / "libopweave_ort.so"
    if not path.exists():
        raise _native.Error(
            "this opweave was built without its ONNX Runtime library (OPWEAVE_ONNXRUNTIME=OFF)"
        )
    return str(path)


def load_library(path: str | os.PathLike[str]) -> SimpleNamespace:
    """Adds a library's operators to `opweave.ops` and to later sessions, and returns their functions.

    Loading a library runs its code. Loading it again does nothing.
    """
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise _native.Error(f"a library must be a path, not {path!r}")
    described = _native.load_library(Path(path), False)
    file = Path(path).resolve()
    if file not in _loaded:
        _publish(file, described, redefines=False)
    return _loaded[file]


def redefine(path: Path) -> SimpleNamespace:
    """As `load_library`, but the operators take the place of any of the user's own that have their names."""
    _publish_again(path)
    _defined.add(path)
    return _loaded[path]


def _publish(file: Path, described: list[dict[str, Any]], redefines: bool) -> None:
    operators = list(map(catalogue.operator_info, described))
    functions = functions_of(operators)
    user_functions = [function for library in _loaded.values() for function in vars(library).values()]
    for name, function in functions.items():
        if name in _not_yet_displaced or (redefines and vars(ops).get(name) in user_functions):
            _not_yet_displaced.discard(name)
            del vars(ops)[name]
        if vars(ops).setdefault(name, function) is not function:
            source = "define" if redefines else "load_library"
            warnings.warn(
                f"opweave.ops has a {name} already; call this one through what {source} returns", stacklevel=3
            )
    vars(ops)["__all__"] = sorted({*vars(ops)["__all__"], *functions})
    _loaded.pop(file, None)
    _loaded[file] = SimpleNamespace(**functions)
    _owners.update({(domain, item.name): file for item in operators for domain in item.domains})
    tuning.load_cache()


def libraries_with(operators: Callable[[], Collection[str]]) -> list[tuple[Path, bool]]:
    """The libraries that now serve one of these operators, each with whether `define` made it."""
    names = operators() if _owners else ()
    paths = {path for (_, name), path in list(_owners.items()) if name in names}
    return [(path, path in _defined) for path in list(_loaded) if path in paths]


@contextmanager
def serving(libraries: Iterable[tuple[Path, bool]]) -> Iterator[None]:
    """Loads those that `libraries_with` listed. Afterwards each name has its earlier definition again."""
    owners = dict(_owners)
    earlier = [path for path in _loaded if path in owners.values()]
    try:
        for path, is_defined in libraries:
            if is_defined:
                redefine(path)
            elif path in _loaded and _defined:
                _publish_again(path)
            else:
                load_library(path)
        yield
    finally:
        if any(_owners[key] != path for key, path in owners.items()):
            for path in earlier:
                _publish_again(path)


def _publish_again(file: Path) -> None:
    _publish(file, _native.load_library(file, True), redefines=True)
