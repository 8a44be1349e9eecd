"""`opweave bench --rows`."""

import argparse

from opweave import Error, define
from opweave.cli import terminal

from .. import peers, row_cases
from ..results import Run
from .table import print_results


def chosen_cases(arguments: argparse.Namespace) -> list[tuple[row_cases.RowCase, str]]:
    if "torch" not in peers.installed_peers():
        raise Error("torch is not installed; run pip install torch")
    return [
        (case, element_type)
        for case in (*row_cases.row_cases(), *([] if arguments.quick else row_cases.row_cases(odd=1)))
        for element_type in row_cases.TYPES
        if element_type in (arguments.type or [element_type])
    ]


def run(arguments: argparse.Namespace) -> Run:
    steps = chosen_cases(arguments)
    gallery = define(arguments.rows)
    results = [
        row_cases.measure(case, element_type, gallery, 0.1, 1 if arguments.quick else 3)
        for case, element_type in terminal.with_progress(steps, lambda step: (step[0].operator, step[1]))
    ]
    print_results(results)
    return Run(results, {})
