"""Tables, progress and argument types that the commands share."""

import argparse
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

_Item = TypeVar("_Item")


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: Collection[str] = ()
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in columns:
        table.add_column(column, justify="right" if column in right_aligned else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    # A pipe has no width, so nothing is wrapped for it.
    Console(width=None if Console().is_terminal else 1000).print(table)


class Steps:
    """Shows progress on standard error: a bar on a terminal, and otherwise a line for each new subject."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False)
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
        )
        # No refreshing thread, which would disturb the measurements.
        self._bar = Progress(
            *columns,
            console=self._console,
            auto_refresh=False,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("")
        self._subject = ""

    def __enter__(self) -> "Steps":
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def begin(self, subject: str, detail: str, done: int, total: int) -> None:
        self._bar.update(
            self._task, description=f"{subject} {detail}", completed=done, total=total, refresh=True
        )
        if not self._console.is_terminal and subject != self._subject:
            self._console.print(f"[{done + 1}/{total}] {subject}")
        self._subject = subject


def with_progress(items: Sequence[_Item], describe: Callable[[_Item], tuple[str, str]]) -> Iterator[_Item]:
    with Steps() as steps:
        for done, item in enumerate(items):
            steps.begin(*describe(item), done, len(items))
            yield item


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:.{2 if seconds < 10 * scale else 1}f} {unit}"
    return f"{seconds / 1e-9:.0f} ns"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operators", nargs="*", metavar="OPERATOR", help="default: all")
    parser.add_argument(
        "--op", action="extend", type=names, default=[], metavar="OPERATOR", help="the same, as an option"
    )
    parser.add_argument(
        "--type", action="extend", type=names, default=[], help="an element type; may be repeated"
    )


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, help="default: every CPU that the process may use")


def add_data_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-root", type=Path, metavar="FOLDER", help="a further folder in which external data may lie"
    )


def add_libraries(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--library",
        dest="libraries",
        action="append",
        default=[],
        metavar="LIBRARY",
        help="first load this library from `opweave build`; may be repeated",
    )


def printable(name: str) -> str:
    """A name from a model, with any control characters escaped."""
    return name if name.isprintable() else ascii(name)[1:-1]
