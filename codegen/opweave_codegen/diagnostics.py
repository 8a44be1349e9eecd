"""Located messages about specs, in the form that compilers use."""

import difflib
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field


class CommandError(Exception):
    """Ends a command. The message is empty if the reasons have been printed."""


@dataclass(frozen=True, order=True)
class Location:
    """Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, order=True)
class Diagnostic:
    location: Location
    severity: str
    message: str

    def __str__(self) -> str:
        return f"{self.location}: {self.severity}: {self.message}"


@dataclass
class Report:
    """Collects every mistake, so that one run shows them all."""

    found: list[Diagnostic] = field(default_factory=list)

    def error(self, location: Location, message: str) -> None:
        self.found.append(Diagnostic(location, "error", message))

    def warning(self, location: Location, message: str) -> None:
        self.found.append(Diagnostic(location, "warning", message))

    def error_count(self, file: str | None = None) -> int:
        return sum(item.severity == "error" and file in (None, item.location.file) for item in self.found)

    def lines(self) -> list[str]:
        return [str(item) for item in sorted(set(self.found))]

    def show_and_stop_on_errors(self) -> None:
        for line in self.lines():
            print(line, file=sys.stderr)
        if self.error_count():
            raise CommandError


def closest(word: str, known: Iterable[str]) -> str | None:
    by_lower_case = {name.lower(): name for name in sorted(known)}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`, with the likeliest fix."""
    names = list(dict.fromkeys(known))
    if match := closest(word, names):
        return f"unknown {kind} {word!r}; did you mean {match!r}?"
    if not names:
        return f"unknown {kind} {word!r}; none is declared"
    return f"unknown {kind} {word!r}; expected one of {', '.join(names)}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
