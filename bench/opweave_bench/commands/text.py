"""`opweave bench --text`."""

import argparse

from opweave import _native
from opweave.cli import terminal

from .. import model_cases
from ..model_files import require
from ..results import Run
from .networks import peers_of
from .table import print_results


def run(arguments: argparse.Namespace) -> Run:
    require("onnxruntime", "the text benchmark")
    cases = list(model_cases.text_models())[: 2 if arguments.quick else None]
    results = [
        model_cases.measure(
            case, _native.get_threads(), 0.15, 1 if arguments.quick else 4, peers_of(arguments)
        )
        for case in terminal.with_progress(cases, lambda case: (case.name, case.shape))
    ]
    print_results(results)
    return Run(results, {})
