"""Which built-in operators are of the first release. Any other gives way to a user's of the same name."""

from functools import cache
from pathlib import Path

from .model import Operator


@cache
def _listed() -> frozenset[str]:
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def is_in_first_release(operator: Operator) -> bool:
    return f"{operator.unique_name}-{operator.signature.since}" in _listed()
