"""`opweave explain`."""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from opweave_codegen.diagnostics import counted
from opweave_codegen.files import replacing

from .. import Error, Limits, _native
from .._model_source import data_root_of
from ..options import limit_values
from . import terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    terminal.add_data_root(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.onnx", help="save the graph, with its types and shapes"
    )
    parser.add_argument(
        "--rewrite",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="as in a session with rewrite=True",
    )
    parser.add_argument("--no-fuse", action="store_true", help="as in a session with fuse=False")
    terminal.add_libraries(parser)


def _print_section(heading: str, lines: Iterable[str]) -> None:
    print(f"\n{heading}")
    for line in list(lines) or ["none"]:
        print(f"  {terminal.printable(line)}")


def main(arguments: argparse.Namespace) -> int:
    output = arguments.output
    if output and output.is_dir():
        raise Error(f"{output} is a folder; name the file to write")
    if output and output.exists() and arguments.model.exists() and output.samefile(arguments.model):
        raise Error(f"{output} is the model itself; name another file to write")
    graph, notes, groups, content = _native.explain(
        arguments.model,
        data_root_of(arguments.data_root),
        not arguments.no_fuse,
        arguments.rewrite,
        limit_values(Limits()),
        output is not None,
    )
    if output:
        with replacing(output) as file:
            file.write(content)
    _print_section(f"The graph, with rewrite={arguments.rewrite}", graph.split("\n")[:-1])
    changes = defaultdict(list)
    for name, node, is_change, text in notes:
        if is_change:
            changes[name, text].append(node)
    _print_section(
        "Changes",
        (
            f"{name}: {counted(len(nodes), 'node')} {text}, such as {nodes[0]}"
            for (name, text), nodes in changes.items()
        ),
    )
    _print_section(
        "Left alone", (f"{name}: {node}: {text}" for name, node, is_change, text in notes if not is_change)
    )
    _print_section("Nodes of the main graph that share passes over memory", groups)
    if output:
        print(f"\nwrote {output}")
    return 0
