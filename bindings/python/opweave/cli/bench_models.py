"""`opweave bench --models`."""

import argparse
import dataclasses
import importlib.util
import statistics
from typing import Any

from .. import Error, _native
from ..bench import model_cases
from . import terminal


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    """Prints the tables, and returns what --json saves."""
    if not importlib.util.find_spec("onnxruntime"):
        raise Error("onnxruntime is not installed; run pip install onnxruntime")
    products = [] if arguments.quick else list(model_cases.matrix_products())
    cases = [*products, *model_cases.whole_models(with_decoder=not arguments.quick)]
    seconds, rounds = (0.2, 1) if arguments.quick else (0.15, 5)
    results: list[model_cases.ModelResult] = []
    with terminal.Steps() as steps:
        for case in cases:
            steps.begin(case.name, case.shape, len(results), len(cases))
            results.append(model_cases.measure(case, _native.get_threads(), seconds, rounds))

    numbers = ["opweave", "onnxruntime", "lead", "GFLOP/s", "difference"]
    rows = (
        [
            *(
                result.name,
                result.shape,
                terminal.duration(result.ours),
                terminal.duration(result.onnxruntime),
            ),
            f"{result.lead:.2f}",
            f"{result.operations / result.ours / 1e9:.0f}" if result.operations else "-",
            f"{result.difference:.1e}",
        ]
        for result in results
    )
    terminal.print_table(["model", "shape", *numbers], rows, right_aligned=numbers)
    if arguments.quick:
        return {"results": [dataclasses.asdict(result) for result in results]}

    leads = [result.lead for result in results[: len(products)]]
    mean = statistics.geometric_mean(leads)
    print(f"\nlead of MatMul: {mean:.2f} as a geometric mean, {min(leads):.2f} at worst\n")
    loads = {nodes: model_cases.load_time(nodes) for nodes in (1_000, 10_000, 100_000)}
    terminal.print_table(
        ["nodes", "load", "per node"],
        (
            [str(nodes), terminal.duration(taken), terminal.duration(taken / nodes)]
            for nodes, taken in loads.items()
        ),
        right_aligned=["nodes", "load", "per node"],
    )
    return {"results": [dataclasses.asdict(result) for result in results], "load_time": loads}
