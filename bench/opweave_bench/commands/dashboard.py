"""`opweave dashboard`."""

import argparse
import importlib
from pathlib import Path

from opweave import Error
from opweave.cli import terminal
from opweave_codegen.files import replacing

from ..results import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS", help="from `opweave bench --json`")
    parser.add_argument("--baseline", type=Path, metavar="RESULTS", help="an earlier run to compare with")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="PAGE", help="a .html file, or .svg for one chart"
    )


def main(arguments: argparse.Namespace) -> int:
    run = Run.load(arguments.results)
    baseline = arguments.baseline and Run.load(arguments.baseline)
    is_chart = arguments.output.suffix.lower() == ".svg"
    try:
        renderer = importlib.import_module(f"opweave_bench.dashboard.{'chart' if is_chart else 'page'}")
    except ImportError as error:
        raise Error(f"this needs {error.name}; run `pip install 'opweave[bench]'`") from None
    text = renderer.render(run) if is_chart else renderer.render(run, baseline)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(arguments.output) as file:
        file.write(text.encode())
    if regressions := run.regressions_from(baseline) if baseline else []:
        rows = (
            [terminal.printable(" ".join(map(str, item.key))), f"{ratio:.2f}"] for item, ratio in regressions
        )
        terminal.print_table(["regression", "time ratio"], rows, ["time ratio"])
    print(f"wrote {arguments.output}")
    return 0
