"""`opweave ops`."""

import argparse
import dataclasses
import json

from opweave_codegen.attribute_text import as_written

from .. import catalogue
from . import terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_selection(parser)
    terminal.add_libraries(parser)
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def main(arguments: argparse.Namespace) -> int:
    known = catalogue.operators(shadowed=True)
    wanted = [*arguments.operators, *arguments.op]
    catalogue.require_known("operator", wanted, (item.name for item in known))
    catalogue.require_known("type", arguments.type, (type_ for item in known for type_ in item.types))
    chosen = [
        item
        for item in known
        if (not wanted or item.name in wanted) and set(arguments.type) <= set(item.types)
    ]
    if arguments.json:
        print(json.dumps([dataclasses.asdict(item) for item in chosen], indent=2))
        return 0
    rows = []
    for item in chosen:
        attributes = [
            name if default is None else f"{name}={as_written(default)}" for name, default in item.attributes
        ]
        call = f"{item.name}({', '.join([*item.inputs, *attributes])})"
        rows.append(
            [
                call,
                " ".join(domain or "ai.onnx" for domain in item.domains),
                str(item.first_opset),
                "cpu cuda" if item.runs_on_cuda else "cpu",
                " ".join(item.types),
            ]
        )
    terminal.print_table(["operator", "domains", "since", "devices", "types"], rows)
    return 0
