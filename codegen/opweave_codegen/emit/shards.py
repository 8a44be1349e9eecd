"""Cuts families into shards: source files that each compile in about the same short time."""

import dataclasses
import itertools
from collections.abc import Sequence

from .functor import Functor
from .kernel import Kernel
from .row_program import sweep_arguments

# A shard of this many loops compiles in about 20 s. Smaller ones spend too much of theirs on the headers.
_LOOPS_PER_SHARD = 64


def _costs(family: Sequence[Kernel]) -> dict[Kernel, int]:
    """In loops. A routine that is compiled per instruction set counts double, and so does a sweep that no
    earlier kernel has."""
    costs = dict.fromkeys(family, 0)
    seen: set[tuple[str, str]] = set()
    for kernel in family:
        if kernel.programs:
            loops = {
                (
                    functor.structural_key,
                    sweep_arguments(sweep, dataclasses.replace(functor, name=""), variant),
                )
                for variant in kernel.variants
                for sweep, functor in kernel.sweeps(variant)
            }
            costs[kernel] = 2 * len(loops - seen)
            seen |= loops
        elif kernel.has_loops and not kernel.lender:
            costs[kernel] = len(kernel.variants) * (2 if kernel.operator.routine else 1)
    return costs


def _inseparable_groups(family: Sequence[Kernel]) -> list[list[Kernel]]:
    """A kernel stays with the one whose loops it borrows, and a row formula with those that have the same
    costliest sweep. Bodies stay together, as they may share a header with definitions."""
    groups: dict[Kernel | str | None, list[Kernel]] = {}
    for kernel in family:
        key: Kernel | str | None = None if kernel.body else kernel.lender or kernel
        if kernel.programs:
            sweeps = [sweep for program in kernel.programs.values() for sweep in program.sweeps]
            costliest = max(sweeps, key=lambda sweep: sweep.cost)
            key = kernel.functors[costliest.formula].structural_key if costliest.cost else kernel
        groups.setdefault(key, []).append(kernel)
    return list(groups.values())


def _cut(family: Sequence[Kernel]) -> list[list[Kernel]]:
    """Each group goes to the share of the family's cost in which its middle lies."""
    costs = _costs(family)
    total = max(sum(costs.values()), 1)
    count = max(round(total / _LOOPS_PER_SHARD), 1)
    places: dict[Kernel, int] = {}
    before = 0
    for group in _inseparable_groups(family):
        cost = sum(costs[kernel] for kernel in group)
        places |= dict.fromkeys(group, min((2 * before + cost) * count // (2 * total), count - 1))
        before += cost
    return [[item for item in family if places[item] == place] for place in sorted(set(places.values()))]


def make_shards(kernels: Sequence[Kernel]) -> dict[str, list[Kernel]]:
    """By name, which is the family's if it needs only one."""
    families = sorted({kernel.operator.family for kernel in kernels})
    shards: dict[str, list[Kernel]] = {}
    for name in families:
        family = [kernel for kernel in kernels if kernel.operator.family == name]
        for kernel in family:
            kernel.borrow_loops(family)
        parts = _cut(family)
        numbered = (f"{name}_{number}" for number in itertools.count(1))
        names = [name] if len(parts) == 1 else (item for item in numbered if item not in families)
        shards |= dict(zip(names, parts, strict=False))
    for shard in shards.values():
        defined: dict[str, Functor] = {}
        for kernel in shard:
            kernel.share_sweeps(defined)
    return shards
