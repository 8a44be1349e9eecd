"""A row formula as sweeps over terms. runtime/opweave/rowwise/program.h has the same parts."""

from dataclasses import dataclass

from ..expressions import Formula, RowKind, ValueType
from .terms import Term


@dataclass(frozen=True)
class Access:
    """Memory that a sweep reads, stores to or folds into, by the number of its term."""

    term: int
    type: ValueType
    is_stored: bool
    """Whether it lies in an input or an output, where a 16-bit float is not yet widened."""
    fold: RowKind | None = None
    is_redirected: bool = False
    """Whether a call may send it to a temporary instead, to be summed back."""


@dataclass(frozen=True, eq=False)
class Sweep:
    formula: Formula
    """Elementwise, from the reads to the writes and then the terms of the folds."""
    shape: int
    axes: int | None
    reads: tuple[Access, ...]
    writes: tuple[Access, ...]
    folds: tuple[Access, ...]
    cost: int
    spans_rows: bool
    """Whether it computes a value for each element, and not just one for each row or call."""
    held: frozenset[int]
    """The reads that have one value for a whole row, when it does."""
    unless_one: int | None = None
    """The term of a number that, if it is 1, leaves the sweep out."""
    sums_back: bool = False
    """Whether it is no loop, but adds what it reads into a temporary that is broadcast to it."""


@dataclass(frozen=True, eq=False)
class RowProgram:
    terms: tuple[Term, ...]
    outputs: tuple[int, ...]
    sweeps: tuple[Sweep, ...]
