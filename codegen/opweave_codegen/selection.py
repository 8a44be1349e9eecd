"""Chooses the operators and types of a selective build."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from . import element_types
from .diagnostics import CommandError, unknown
from .emit.kernel import Kernel
from .family_aliases import families_of
from .model_nodes import typed_nodes

_ALL_TYPES = frozenset(element_types.ALL)


def _types_named(names: Iterable[str]) -> frozenset[str]:
    types: set[str] = set()
    for name in (part.strip() for text in names for part in text.split(",")):
        if not element_types.expand(name):
            raise CommandError(unknown("type", name, [*element_types.ALL, *element_types.GROUPS]))
        types.update(element_types.expand(name))
    return frozenset(types)


def _used_by(path: Path, kernels: Sequence[Kernel]) -> Iterator[tuple[str, frozenset[str]]]:
    """Each node's operator with its types; all of them where ONNX cannot infer one."""
    known = {
        (domain, item.operator.name): item.operator for item in kernels for domain in item.operator.domains
    }
    missing = set()
    for node in typed_nodes(path):
        if operator := known.get((node.domain, node.op_type)):
            chooses_type = any(item.sets for item in operator.signature.attributes)
            values = (*node.inputs, *(node.outputs if chooses_type else ()))
            found = frozenset(type_ for type_ in values if type_ is not None)
            yield operator.unique_name, _ALL_TYPES if "" in found else found
        elif node.needs_kernel:
            missing.add(node.op_type)
    if missing:
        raise CommandError(f"{path} uses operators that have no spec: {', '.join(sorted(missing))}")


def _narrowed(kernel: Kernel, types: frozenset[str]) -> Kernel:
    # A routine that is one function for all types would be no smaller.
    if not kernel.has_loops:
        return kernel
    signature = dataclasses.replace(kernel.signature, selected_types=types)
    examples = tuple(item for item in kernel.operator.examples if signature.is_selected(item.variant))
    return Kernel(dataclasses.replace(kernel.operator, signature=signature, examples=examples), kernel.name)


def _names_of(kernel: Kernel) -> tuple[str, ...]:
    return (*families_of(kernel.operator), kernel.operator.unique_name)


def select(
    kernels: Sequence[Kernel], only: Sequence[str], types: Sequence[str], models: Sequence[Path]
) -> list[Kernel]:
    """`only` names families or operators, each perhaps as NAME:TYPE,TYPE. No name or model means all."""
    default_types = _types_named(types) or _ALL_TYPES
    wanted = [use for path in models for use in _used_by(path, kernels)]
    known = sorted({name for item in kernels for name in _names_of(item)})
    for name, _, own_types in (text.strip().partition(":") for text in only):
        if name not in known:
            raise CommandError(unknown("family or operator", name, known))
        wanted.append((name, _types_named([own_types]) if own_types else default_types))
    types_of = dict.fromkeys(known if not only and not models else (), default_types)
    for name, chosen in wanted:
        types_of[name] = types_of.get(name, frozenset()) | chosen

    selected = []
    for kernel in kernels:
        sets = [types_of[name] for name in _names_of(kernel) if name in types_of]
        if sets and (narrowed := _narrowed(kernel, frozenset().union(*sets))).variants:
            selected.append(narrowed)
    left = {name for item in selected for name in _names_of(item)}
    for name, chosen in wanted:
        if name not in left:
            raise CommandError(f"{name} takes none of the types {', '.join(sorted(chosen))}")
    return selected
