"""`opweave tune`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from .. import Error, tuning
from . import terminal

_NEVER = 2**63 - 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_selection(parser)
    terminal.add_libraries(parser)
    parser.add_argument("--model", type=Path, help="select the operators and types that this model uses")
    terminal.add_threads(parser)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--only-missing", action="store_true", help="skip kernels that are tuned already")
    action.add_argument("--show", action="store_true", help="print the values in effect, and measure nothing")
    action.add_argument("--reset", action="store_true", help="forget the tuned values")


def _bytes(value: tuning.Setting) -> str:
    if value == _NEVER:
        return "never"
    assert isinstance(value, int)
    if value >= 2**20:
        return f"{value / 2**20:.3g} MiB"
    return f"{value / 2**10:.0f} KiB" if value >= 2**10 else f"{value} B"


def _print_values(kernels: Sequence[tuning.KernelTuning], with_gains: bool) -> None:
    """The types of a kernel that came out alike share their rows."""
    alike: dict[tuple[str, tuple[tuple[str, ...], ...]], list[str]] = {}
    for item in kernels:
        gains = {gain.parameter: f"{gain.speedup:.2f}x at {_bytes(gain.bytes)}" for gain in item.gains}
        lines = tuple(
            (
                name,
                _bytes(default),
                _bytes(item.values[name]) if item.is_tuned else "-",
                *([gains.get(name, "")] if with_gains else []),
            )
            for name, default in item.defaults.items()
        )
        alike.setdefault((item.kernel, lines), []).append(item.element_type)
    rows = [
        [kernel, *line, " ".join(types)] if index == 0 else ["", *line, ""]
        for (kernel, lines), types in alike.items()
        for index, line in enumerate(lines)
    ]
    columns = ["kernel", "parameter", "default", "tuned", *(["gain"] if with_gains else []), "types"]
    terminal.print_table(columns, rows, right_aligned=["default", "tuned"])


def main(arguments: argparse.Namespace) -> int:
    selection = {
        "operators": [*arguments.operators, *arguments.op],
        "types": arguments.type,
        "threads": arguments.threads,
        "model": arguments.model,
    }
    cache = tuning.cache_path()
    if arguments.show:
        _print_values(tuning.show(**selection), with_gains=False)
        print(f"\ncache: {cache or 'off'}")
        return 0
    if cache is None:
        raise Error("the tuning cache is off; unset OPWEAVE_TUNING_CACHE, or set it to a file")
    if arguments.reset:
        print(f"removed {tuning.reset(**selection)} entries from {cache}")
        return 0
    with terminal.Steps() as steps:
        tuned = tuning.tune(**selection, only_missing=arguments.only_missing, on_progress=steps.begin)
    if not tuned:
        print("every selected kernel is tuned already")
        return 0
    _print_values(tuned, with_gains=True)
    print(f"\nsaved {len(tuned)} entries to {cache}")
    return 0
