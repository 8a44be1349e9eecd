"""`opweave bench --trees`."""

import argparse

from opweave import _native
from opweave.cli import terminal

from .. import tree_cases
from ..results import Run
from .table import print_results


def run(arguments: argparse.Namespace) -> Run:
    measured = [
        item
        for name in terminal.with_progress(list(tree_cases.TRAINERS), lambda name: (name, "trees"))
        for item in tree_cases.measure(name, _native.get_threads(), 1 if arguments.quick else 3)
    ]
    results = [result for result, _ in measured]
    print_results(results)
    leads = {
        f"{peer}, {result.layout}": time / result.ours
        for result, times in measured
        for peer, time in times.items()
    }
    for case, lead in leads.items():
        print(f"lead over the compiled {case}: {lead:.2f}")
    return Run(results, {"leads_over_compiled_trees": leads})
