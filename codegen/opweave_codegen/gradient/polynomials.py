"""Algebra on the gradient of a reduction, which saves passes over the row."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..expressions import Apply, Constant, Expression, walk

_MOST_PRODUCTS = 4
_PRIME = 2**127 - 1


@dataclass(frozen=True)
class Product:
    is_negative: bool
    factors: tuple[Expression, ...]


def _step(node: Expression) -> tuple[str, int] | None:
    return (node.primitive.name, len(node.arguments)) if isinstance(node, Apply) else None


def _negated(products: Sequence[Product]) -> list[Product]:
    return [Product(not item.is_negative, item.factors) for item in products]


def multiplied_out(root: Expression, may_open: Callable[[Expression], bool]) -> list[Product]:
    """A sum of a few products. What it may not open, or would make too many of, stays one factor."""
    found: dict[Expression, list[Product]] = {}
    for node in walk([root], lambda node: node.operands if _step(node) and may_open(node) else ()):
        parts = [found[item] for item in node.operands] if _step(node) and may_open(node) else []
        match _step(node), parts:
            case ("-", 1), [only]:
                products = _negated(only)
            case ("+", 2), [left, right]:
                products = [*left, *right]
            case ("-", 2), [left, right]:
                products = [*left, *_negated(right)]
            case ("*", 2), [left, right]:
                products = [
                    Product(a.is_negative != b.is_negative, a.factors + b.factors)
                    for a in left
                    for b in right
                ]
            case _:
                products = []
        found[node] = products if 0 < len(products) <= _MOST_PRODUCTS else [Product(False, (node,))]
    return found[root]


def is_always_zero(root: Expression) -> bool:
    """Whether its sums, products and quotients cancel, as the gradient of a softmax's maximum does.

    It is evaluated exactly, modulo a large prime, with a random number for each other node. A rational
    function that is not zero has a root there with a chance of about 2^-120.
    """
    draw = random.Random(0)
    values: dict[Expression, int] = {}
    arithmetic = [("-", 1), ("+", 2), ("-", 2), ("*", 2), ("/", 2)]
    for node in walk([root], lambda node: node.operands if _step(node) in arithmetic else ()):
        operands: list[int] = [values[item] for item in node.operands] if _step(node) in arithmetic else []
        match _step(node), operands:
            case ("-", 1), [a]:
                value = -a
            case ("+", 2), [a, b]:
                value = a + b
            case ("-", 2), [a, b]:
                value = a - b
            case ("*", 2), [a, b]:
                value = a * b
            case ("/", 2), [a, b] if b != 0:
                value = a * pow(b, -1, _PRIME)
            case _:
                value = 1 if isinstance(node, Constant) and node.value == 1 else draw.randrange(_PRIME)
        values[node] = value % _PRIME
    return values[root] == 0


def vanishes_with(roots: Sequence[Expression], seed: Expression) -> set[Expression]:
    """The nodes that are plainly zero where `seed` is."""
    found = {seed}
    for node in walk(roots):
        flags = [item in found for item in node.operands]
        match _step(node):
            case ("*", 2):
                vanishes = any(flags)
            case ("/", 2):
                vanishes = flags[0]
            case ("where", 3):
                vanishes = all(flags[1:])
            case ("+" | "-" | "cast", _):
                vanishes = all(flags)
            case _:
                vanishes = isinstance(node, Constant) and node.value == 0
        found |= {node} if vanishes else set()
    return found
