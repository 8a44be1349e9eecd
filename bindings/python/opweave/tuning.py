"""Measures the best tuning values for this processor, and keeps them for later runs."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import _native, catalogue
from ._threads import thread_count

Setting = int | float | bool | str
_PathLike = str | os.PathLike[str]


class TuningCacheWarning(UserWarning):
    """The cache could not be used, so the defaults apply."""


class BusyMachineWarning(UserWarning):
    """Other work spoilt the measurements, so nothing was taken from them."""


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


def _select(operators: Sequence[str], types: Sequence[str], model: _PathLike | None) -> set[tuple[str, str]]:
    """Each kernel with each of its selected types."""
    known = catalogue.operators(shadowed=True)
    catalogue.require_known("operator", operators, (item.name for item in known))
    catalogue.require_known("type", types, (type_ for item in known for type_ in item.types))
    chosen = {
        (item.kernel, type_)
        for item in known
        for type_ in item.types
        if (not operators or item.name in operators) and (not types or type_ in types)
    }
    if not chosen:
        raise _native.Error(f"{' or '.join(operators)} does not take {' or '.join(types)}")
    if model is not None:
        # Imported here because the generator is slow to import.
        from ._model_types import kernel_types

        chosen &= kernel_types(Path(model), known)
        if not chosen:
            raise _native.Error(
                f"{model} uses none of the selected operators{' in those types' if types else ''}"
            )
    return chosen


def show(
    operators: Sequence[str] = (),
    types: Sequence[str] = (),
    threads: int | None = None,
    *,
    model: _PathLike | None = None,
) -> list[KernelTuning]:
    """The values in effect. An empty selection means all, and `model` narrows it to what that file uses."""
    return _describe(_select(operators, types, model), threads)


def _describe(variants: set[tuple[str, str]], threads: int | None) -> list[KernelTuning]:
    return [KernelTuning(*fields) for fields in _native.describe_tuning(variants, thread_count(threads))]


def tune(
    operators: Sequence[str] = (),
    types: Sequence[str] = (),
    threads: int | None = None,
    only_missing: bool = False,
    on_progress: Callable[[str, str, int, int], None] = lambda kernel, element_type, done, total: None,
    *,
    model: _PathLike | None = None,
) -> list[KernelTuning]:
    """Calibrates kernels and saves their values. `opweave.ops` and later sessions use them."""
    variants = _select(operators, types, model)
    measured = _native.calibrate(variants, thread_count(threads), only_missing, cache_path(), on_progress)
    if spoilt := sum(was_busy for *_, was_busy in measured):
        warnings.warn(
            f"the machine was too busy to tell which values are faster for {spoilt} of {len(measured)} "
            "kernels, which keep the values that they had; tune them again when it is idle",
            BusyMachineWarning,
            stacklevel=2,
        )
    current = {(item.kernel, item.element_type): item for item in _describe(variants, threads)}
    return [
        replace(current[kernel, type_], gains=tuple(Gain(*gain) for gain in gains))
        for kernel, type_, gains, _ in measured
    ]


def reset(
    operators: Sequence[str] = (),
    types: Sequence[str] = (),
    threads: int | None = None,
    *,
    model: _PathLike | None = None,
) -> int:
    """Returns kernels to their defaults, here and in the cache. Gives the number of entries removed."""
    return _native.reset_tuning(_select(operators, types, model), thread_count(threads), cache_path())
