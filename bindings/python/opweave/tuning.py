"""Measures the best tuning values for this processor, and keeps them for later runs."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import _native, catalogue
from ._threads import thread_count

Setting = int | float | bool | str


class TuningCacheWarning(UserWarning):
    """The cache could not be used, so the defaults apply."""


@dataclass(frozen=True)
class Gain:
    """How much faster a tuned value ran than the default, at a size where the two differ."""

    parameter: str
    bytes: int
    speedup: float


@dataclass(frozen=True)
class KernelTuning:
    kernel: str
    element_type: str
    defaults: Mapping[str, Setting]
    values: Mapping[str, Setting]
    is_tuned: bool
    gains: tuple[Gain, ...] = ()
    """Known only for what was just measured."""


def cache_path() -> Path | None:
    """Where values are kept; None if the environment variable OPWEAVE_TUNING_CACHE is `off`."""
    return _native.tuning_cache_path()


def load_cache(path: str | os.PathLike[str] | None = None) -> int:
    """Applies a cache, and returns how many of its entries fit. Importing opweave loads the default one."""
    file = cache_path() if path is None else Path(path)
    if file is None:
        return 0
    loaded, warning = _native.load_tuning_cache(file)
    if warning:
        warnings.warn(warning, TuningCacheWarning, stacklevel=2)
    return loaded


def _select(
    operators: Sequence[str], types: Sequence[str], threads: int | None
) -> tuple[list[str], list[str], int]:
    known = catalogue.operators()
    catalogue.require_known("operator", operators, (item.name for item in known))
    catalogue.require_known("type", types, (type_ for item in known for type_ in item.types))
    chosen = [item for item in known if not operators or item.name in operators]
    if types and not any(set(types) & set(item.types) for item in chosen):
        raise _native.Error(f"{' or '.join(operators)} does not take {' or '.join(types)}")
    return [item.kernel for item in chosen], list(types), thread_count(threads)


def show(
    operators: Sequence[str] = (), types: Sequence[str] = (), threads: int | None = None
) -> list[KernelTuning]:
    """The values in effect. An empty selection means all."""
    return [KernelTuning(*fields) for fields in _native.describe_tuning(*_select(operators, types, threads))]


def tune(
    operators: Sequence[str] = (),
    types: Sequence[str] = (),
    threads: int | None = None,
    only_missing: bool = False,
    on_progress: Callable[[str, str, int, int], None] = lambda kernel, element_type, done, total: None,
) -> list[KernelTuning]:
    """Calibrates kernels and saves their values. `opweave.ops` and later sessions use them."""
    measured = _native.calibrate(*_select(operators, types, threads), only_missing, cache_path(), on_progress)
    current = {(item.kernel, item.element_type): item for item in show(operators, types, threads)}
    return [
        replace(current[kernel, type_], gains=tuple(Gain(*gain) for gain in gains))
        for kernel, type_, gains in measured
    ]


def reset(operators: Sequence[str] = (), types: Sequence[str] = (), threads: int | None = None) -> int:
    """Returns kernels to their defaults, here and in the cache. Gives the number of entries removed."""
    return _native.reset_tuning(*_select(operators, types, threads), cache_path())
