"""The tables of `opweave run --profile`."""

from collections import defaultdict
from collections.abc import Sequence

from ..session import NodeTime
from . import terminal


def print_profile(runs: Sequence[Sequence[NodeTime]]) -> None:
    """Shows each node's best time over the runs, and then their sum for each operator."""
    nodes = [min(times, key=lambda time: time.seconds) for times in zip(*runs, strict=True)]
    total = sum(node.seconds for node in nodes) or 1.0
    print()
    terminal.print_table(
        ["node", "operator", "outputs", "time", "share"],
        (
            [
                terminal.printable(node.name),
                node.operators,
                " ".join(str(shape) for shape in node.output_shapes),
                terminal.duration(node.seconds),
                f"{node.seconds / total:.1%}",
            ]
            for node in nodes
        ),
    )
    for node in nodes:
        if node.path:
            print(f"{terminal.printable(node.name)} took the path {terminal.printable(node.path)}")
    by_operator = defaultdict(list)
    for node in nodes:
        by_operator[node.operators].append(node.seconds)
    print()
    terminal.print_table(
        ["operator", "nodes", "time", "share"],
        (
            [name, str(len(times)), terminal.duration(sum(times)), f"{sum(times) / total:.1%}"]
            for name, times in sorted(by_operator.items(), key=lambda item: -sum(item[1]))
        ),
    )
