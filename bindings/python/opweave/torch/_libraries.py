"""`define` and `load_library`."""

import os
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from .. import _native, libraries
from .._library_cache import digest_of
from ..definitions import Spec, Specs
from . import ops
from ._operator import built_in_operators, newest_operators
from ._sources import Library

# By the namespace of their operators in `torch.ops`.
_registered: dict[str, SimpleNamespace] = {}


def _register(
    path: Path, kernels: list[_native.TensorOperator], contents: Iterable[bytes], recipe: tuple[Any, ...]
) -> SimpleNamespace:
    """The namespace follows from the contents. So a graph that was compiled or exported keeps its meaning
    after a redefinition, and finds its operators in another process."""
    namespace = f"opweave_{digest_of(contents)[:12]}"
    if namespace not in _registered:
        _registered[namespace] = SimpleNamespace(
            **newest_operators(kernels, Library(path, namespace, recipe))
        )
    return _registered[namespace]


def _publish(operators: SimpleNamespace) -> SimpleNamespace:
    """As in `opweave.ops`, which has warned of it, some built-in operators keep their names."""
    for name, operator in vars(operators).items():
        if name not in built_in_operators() or libraries.may_displace(name):
            setattr(ops, name, operator)
    vars(ops)["__all__"] = sorted({*ops.__all__, *vars(operators)})
    return operators


def _open_specs(specs: Specs, serves_sessions: bool = False) -> SimpleNamespace:
    def open_library(path: Path) -> SimpleNamespace:
        if serves_sessions:
            libraries.redefine(path)
        return _register(
            path, _native.TensorOperator.of_library(path), specs.contents, (_open_specs, specs.portable())
        )

    return specs.open(["--cuda"] if _native.WITH_CUDA and torch.cuda.is_available() else [], open_library)


def _open_file(path: Path) -> SimpleNamespace:
    kernels = _native.TensorOperator.of_library(path)
    return _register(path, kernels, [path.read_bytes()], (_open_file, path))


def define(*specs: Spec | Iterable[Spec]) -> SimpleNamespace:
    """As `opweave.define`, with the gradients, and with CUDA kernels if there is a GPU. The functions take
    tensors.

    A pickle of one holds its specs, so another process compiles them, or finds them in the cache.
    """
    return _publish(_open_specs(Specs(specs), serves_sessions=True))


def load_library(path: str | os.PathLike[str]) -> SimpleNamespace:
    """As `opweave.load_library`. The functions take tensors, and a pickle of one holds the library's path."""
    libraries.load_library(path)
    return _publish(_open_file(Path(path).resolve()))
