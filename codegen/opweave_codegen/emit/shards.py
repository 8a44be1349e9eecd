"""Cuts families into shards: source files that each compile in about the same short time."""

import itertools
from collections.abc import Sequence

from .kernel import Kernel

# A shard of this many loops compiles in about 20 s. Smaller ones spend too much of theirs on the headers.
_LOOPS_PER_SHARD = 64


def _cost(kernel: Kernel) -> int:
    """In loops. A routine that is compiled per instruction set counts double, and so does a sweep."""
    if not kernel.has_loops or kernel.lender:
        return 0
    if kernel.programs:
        return sum(len(kernel.sweeps(variant)) for variant in kernel.variants) * 2
    return len(kernel.variants) * (2 if kernel.operator.routine else 1)


def _inseparable_groups(family: Sequence[Kernel]) -> list[list[Kernel]]:
    """A kernel stays with the one whose loops it borrows. Bodies stay together, as they may share a header
    with definitions."""
    groups: dict[Kernel | None, list[Kernel]] = {}
    for kernel in family:
        groups.setdefault(None if kernel.body else kernel.lender or kernel, []).append(kernel)
    return list(groups.values())


def _cut(family: Sequence[Kernel]) -> list[list[Kernel]]:
    """Each group goes to the share of the family's cost in which its middle lies."""
    total = max(sum(map(_cost, family)), 1)
    count = max(round(total / _LOOPS_PER_SHARD), 1)
    places: dict[Kernel, int] = {}
    before = 0
    for group in _inseparable_groups(family):
        cost = sum(map(_cost, group))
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
    return shards
