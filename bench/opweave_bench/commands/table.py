"""The tables that the suites of `opweave bench` share."""

import itertools
import statistics
from collections.abc import Mapping, Sequence

from opweave.cli import terminal

from ..results import Result


def print_results(results: Sequence[Result]) -> None:
    for _, group in itertools.groupby(results, key=lambda result: result.suite):
        suite = list(group)
        peers = list(dict.fromkeys(name for result in suite for name in result.peers))
        numbers = ["elements", "opweave", *peers, "lead", "of limit"]
        rows = (
            [
                *(result.operator, result.element_type, result.layout, str(result.elements or "-")),
                terminal.duration(result.ours),
                *(terminal.duration(result.peers[name]) if name in result.peers else "-" for name in peers),
                f"{result.lead:.2f}" if result.peers else "-",
                f"{result.limit / result.ours:.0%}" if result.limit else "-",
            ]
            for result in suite
        )
        terminal.print_table(["operator", "type", "layout", *numbers], rows, right_aligned=numbers)
        if leads := [result.lead for result in suite if result.peers]:
            mean = statistics.geometric_mean(leads)
            print(
                f"\nlead over the fastest peer: {mean:.2f} as a geometric mean, {min(leads):.2f} at worst\n"
            )


def print_peak_memory(peaks: Mapping[str, Sequence[int]]) -> None:
    columns = ["opweave", "onnxruntime"]
    rows = ([name, *(f"{size / 2**20:.0f} MiB" for size in sizes)] for name, sizes in peaks.items())
    terminal.print_table(["peak memory", *columns], rows, columns)
